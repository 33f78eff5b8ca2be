"""Runs all probes: at start, after each change of bundle, and on a schedule."""

import logging
import math
import time
from collections.abc import Callable

from sandwatch.policy.bundle import Bundle
from sandwatch.probes import FAIL, INCONCLUSIVE, PASS, ProbeResult
from sandwatch.runner.planning import STRICTEST
from sandwatch.runner.probes import boundaries
from sandwatch.runner.probes.metadata import metadata
from sandwatch.runner.probes.trials import Finding, Subject
from sandwatch.runner.runner import Runner
from sandwatch.runner.sandbox.interface import Unavailable

PROBES: tuple[Callable[[Subject], Finding], ...] = (
    boundaries.host_path,
    metadata,
    boundaries.disk_quota,
    boundaries.process_limit,
    boundaries.forbidden_syscall,
    boundaries.output_limit,
)
# So that a runner is soon back once it has been mended.
RETRY_SECONDS = 60

logger = logging.getLogger("sandwatch.runner")


def run_probe(probe: Callable[[Subject], Finding], subject: Subject) -> ProbeResult:
    try:
        result, detail = probe(subject)
    except (Unavailable, OSError) as error:
        result, detail = INCONCLUSIVE, str(error)
    return ProbeResult(
        name=probe.__name__, result=result, inferred=probe is metadata, detail=detail
    )


class Prober:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._bundle: Bundle | None = None
        self._last_at = -math.inf
        self.latest: list[ProbeResult] = []

    def run_if_due(self) -> None:
        runner = self._runner
        pause = RETRY_SECONDS if runner.failed_probes else runner.settings.probe_minutes * 60
        # Either way, or a clock that was set back would put them off.
        if runner.authority.bundle != self._bundle or abs(time.time() - self._last_at) >= pause:
            for probe in self.run():
                if probe.result != PASS:
                    logger.warning("Probe %s: %s. %s", probe.name, probe.result, probe.detail)

    def run(self) -> list[ProbeResult]:
        """A failure stands until that probe passes: an inconclusive result clears nothing."""
        runner, results = self._runner, []
        self._bundle, self._last_at = runner.authority.bundle, time.time()
        subject = Subject(runner.sandboxes["namespaces"], runner.gate, self._bundle or STRICTEST)
        for probe in PROBES:
            results.append(found := run_probe(probe, subject))
            if found.result == FAIL:
                runner.failed_probes |= {found.name}
            elif found.result == PASS:
                runner.failed_probes -= {found.name}
            runner.authority.emit("probe", **found.as_fields())
        self.latest = results
        return results
