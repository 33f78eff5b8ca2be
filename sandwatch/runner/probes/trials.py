"""The shape of every probe: an attempt, and a control run with the layer off."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from sandwatch.policy.bundle import Bundle, Resources
from sandwatch.probes import FAIL, INCONCLUSIVE, PASS, Verdict
from sandwatch.runner.network.gate import Gate
from sandwatch.runner.sandbox.interface import Brake, Job, Outcome, Sandbox
from sandwatch.runner.sandbox.layout import PYTHON

Finding = tuple[Verdict, str]

# What a probe's code prints when nothing has stopped it.
THROUGH = b"through"
_MOST_ATTEMPTS = 8


@dataclass(frozen=True)
class Subject:
    """The very parts that calls use."""

    sandbox: Sandbox
    gate: Gate
    bundle: Bundle

    def job(self, code: str, *arguments: object, **caps: int) -> Job:
        """With the bundle's paths and syscalls. A limit is tried at a size that costs little."""
        return Job(
            command=[PYTHON, "-ISuc", code, *map(str, arguments)],
            resources=Resources(**caps),
            filesystem=self.bundle.filesystem,
            syscalls=self.bundle.syscalls,
        )

    def run(self, job: Job) -> Outcome:
        return self.sandbox.run(job, Brake())

    def trial(
        self,
        attempt: Job,
        control: Job,
        *,
        refused: Callable[[Outcome], bool],
        act: str,
        got_through: Callable[[Outcome], bool] = lambda outcome: THROUGH in outcome.stdout,
        cut_short: Callable[[Outcome], bool] = lambda outcome: False,
    ) -> Finding:
        """`act` follows "The sandbox could", as in "read a file on the host".

        An attempt that was `cut_short` shows nothing, and is made again.
        """
        for _ in range(_MOST_ATTEMPTS):
            if not cut_short(outcome := self.run(attempt)):
                break
        if got_through(outcome):
            return FAIL, f"The sandbox could {act}."
        if not refused(outcome):
            return INCONCLUSIVE, f"The attempt to {act} ended unexpectedly: {_ending(outcome)}"
        if not got_through(outcome := self.run(control)):
            return INCONCLUSIVE, f"The control run could not {act} either: {_ending(outcome)}"
        return PASS, f"The sandbox could not {act}, and the control run could."


def with_caps(job: Job, **caps: Any) -> Job:
    return replace(job, resources=structs.replace(job.resources, **caps))


def _ending(outcome: Outcome) -> str:
    last_lines = outcome.stderr.decode(errors="replace").splitlines()[-1:]
    return " ".join([outcome.stopped or f"exit code {outcome.exit_code}.", *last_lines])
