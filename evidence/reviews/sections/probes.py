"""The results of runners' boundary probes."""

from collections import Counter, defaultdict

from evidence.probes import Probe
from evidence.reviews.comparison import Comparison, named, shifts, table, to_decide
from evidence.reviews.format import Row, Section, Value
from evidence.reviews.frames import Frame
from evidence.reviews.periods import local
from evidence.reviews.values import count, rate
from sandwatch.probes import FAIL, INCONCLUSIVE, PASS, RESULTS

_NONE = "no probe events"


def probes(both: Comparison) -> Section:
    now = both.now
    results: dict[str, Counter[str]] = defaultdict(Counter)
    latest: dict[str, Probe] = {}
    for probe in map(Probe.of, now.events("probe")):
        results[probe.name][probe.result] += 1
        latest.setdefault(probe.name, probe)
    rows = [
        Row(
            [
                named(name),
                *(count(results[name][each]) for each in RESULTS),
                _told(latest[name], now),
            ],
            now.path(type="probe", q=name),
        )
        for name in sorted(results, key=lambda name: (-results[name][FAIL], name))
    ]
    path = now.path(type="probe")
    passed = both.metric("probes_passed", "Probes passed", _passed, path)
    failed = both.metric("probes_failed", "Probes failed", _failed, path)
    unsure = sum(each[INCONCLUSIVE] for each in results.values())
    expired = now.totals(type=["probe"]).events - now.probe_results.total()
    columns = ["Probe", "Passed", "Failed", "Inconclusive", "Latest"]
    return Section(
        key="probes",
        title="Probe results",
        highlights=[
            *to_decide(failed.now.value, "boundary probe failed", "boundary probes failed", path),
            *to_decide(unsure, "probe was inconclusive", "probes were inconclusive", path),
            *shifts(passed),
        ],
        metrics=[passed, failed],
        charts=[both.chart(passed.label, _passed, type="probe")],
        tables=[table("probes", "By probe", columns, rows, "")],
        caveats=[f"{expired:,} probe events have expired, and are left out."]
        if expired > 0
        else [],
    )


def _told(probe: Probe, frame: Frame) -> str:
    how = " (inferred)" if probe.inferred else ""
    return f"{probe.result}{how} on {named(probe.runner)}, {local(probe.time, frame.zone)}"


def _passed(frame: Frame) -> Value:
    results = frame.probe_results
    return rate(results[PASS], results.total(), _NONE)


def _failed(frame: Frame) -> Value:
    results = frame.probe_results
    wanting = "no probe was conclusive" if results else _NONE
    return count(results[FAIL], "" if results[PASS] else wanting)
