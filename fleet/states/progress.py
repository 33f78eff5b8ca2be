"""Which runners have confirmed a change, given the revision that brought it to each fleet."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from fleet.runners.queries import RunnerSummary, Status
from fleet.toggles.progress import Progress, ProgressState, Rollout
from fleet.toggles.queries import RECENT


def revision_rollout(
    runners: Sequence[RunnerSummary],
    revisions: Mapping[str, int],
    changed_at: datetime,
    *,
    parts: Sequence[str],
    lifted: bool = False,
) -> Rollout:
    """`parts` are those of a bundle that a runner must enforce for the change to take effect."""

    def standing(runner: RunnerSummary) -> Progress:
        # Every state of a fleet that appeared later holds the change.
        return _progress(runner, revisions.get(runner.fleet, 1), parts)

    recent = [runner for runner in runners if runner.last_seen > changed_at - RECENT]
    return Rollout(
        lifted=lifted,
        runners=[standing(runner) for runner in runners if runner.leases],
        departed=[standing(runner) for runner in recent if runner.status == Status.DEPARTED],
        events_only=[runner for runner in recent if runner.status == Status.EVENTS_ONLY],
    )


def _progress(runner: RunnerSummary, revision: int, parts: Sequence[str]) -> Progress:
    behind = [lease for lease in runner.leases if lease.confirmed_revision < revision]
    state: ProgressState = "pending"
    when, error, unsupported = None, "", False
    if failed := [lease for lease in behind if lease.failed_revision >= revision]:
        state, when, error = "failed", failed[0].reported_at, failed[0].error
    elif runner.leases and not behind:
        state, when = "confirmed", runner.leases[0].reported_at
        if lacking := [part for part in parts if part not in runner.bundle_parts]:
            state, unsupported = "failed", True
            error = f"This runner does not enforce {', '.join(lacking)}."
    return Progress(
        name=runner.name,
        fleet=runner.fleet,
        status=runner.status,
        last_seen=runner.last_seen,
        state=state,
        when=when,
        cut="",
        error=error,
        unsupported=unsupported,
    )
