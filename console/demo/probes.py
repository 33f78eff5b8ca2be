"""The simulated runners' boundary probes. They have no sandbox, so none is really run."""

from console.demo.calls import Call, Fields
from evidence.controls.boundaries import BOUNDARIES
from sandwatch.probes import PASS, ProbeResult, Verdict


def probe_round(runner: str) -> Call:
    names = [name for boundary in BOUNDARIES for name in boundary.probes]
    return Call(runner, {}, effects=[probed(name, PASS, "Simulated.") for name in names])


def probed(name: str, result: Verdict, detail: str) -> Fields:
    outcome = ProbeResult(name=name, result=result, inferred=name == "metadata", detail=detail)
    return {"type": "probe", **outcome.as_fields()}
