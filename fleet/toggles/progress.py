"""How far a toggle has come on each runner."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from fleet.runners.models import Breach, Receipt
from fleet.runners.queries import RunnerSummary, Status
from fleet.toggles.models import Rotation, Toggle

ProgressState = Literal["pending", "confirmed", "failed"]


@dataclass(frozen=True, kw_only=True)
class Progress:
    name: str
    fleet: str
    status: Status
    last_seen: datetime
    state: ProgressState
    # When it confirmed or failed.
    when: datetime | None
    cut: str
    error: str
    # Two of the ways to have failed: it cannot enforce this, or it confirmed and did not.
    unsupported: bool = False
    not_enforcing: bool = False


@dataclass(frozen=True, kw_only=True)
class Rollout:
    # True once the toggle is lifted: the states are then those of the lift.
    lifted: bool
    # The live and the silent, from whom an answer is due.
    runners: list[Progress]
    departed: list[Progress]
    events_only: list[RunnerSummary]
    # Set for a rotation, in which no runner takes part.
    rotation: Rotation | None = None
    # Whether it names a runner that registered itself, and so can do that again as another.
    can_be_left: bool = False

    @property
    def total(self) -> int:
        return len(self.runners)

    @property
    def confirmed(self) -> int:
        return self._count("confirmed")

    @property
    def pending(self) -> int:
        return self._count("pending")

    @property
    def failed(self) -> int:
        return self._count("failed")

    @property
    def complete(self) -> bool:
        """A change that no runner has confirmed is not applied."""
        if self.rotation:
            return self.rotation.status == Rotation.Status.REVOKED
        return 0 < self.confirmed == self.total

    def _count(self, state: ProgressState) -> int:
        return sum(runner.state == state for runner in self.runners)


def progress(
    toggle: Toggle,
    runner: RunnerSummary,
    revision: int,
    receipts: Sequence[Receipt],
    breach: Breach | None,
) -> Progress:
    """`revision` is the first of the runner's fleet to hold the change."""
    leases = runner.leases
    behind = [lease for lease in leases if lease.confirmed_revision < revision]
    state: ProgressState = "pending"
    when, error = None, ""
    gaps = [] if toggle.lifted else [gap for lease in leases if (gap := lease.gap(toggle))]
    not_enforcing = False
    if gaps:
        state, error = "failed", gaps[0]
    elif breach and not toggle.lifted and breach.stands(leases):
        state, when, error, not_enforcing = "failed", breach.last_at, breach.summary, True
    elif failed := [lease for lease in behind if lease.failed_revision >= revision]:
        state, when, error = "failed", failed[0].reported_at, failed[0].error
    elif not behind and (leases or any(r.lift == toggle.lifted for r in receipts)):
        times = [receipt.created_at for receipt in receipts if receipt.lift == toggle.lifted]
        state, when = "confirmed", max(times) if times else leases[0].reported_at
    return Progress(
        name=runner.name,
        fleet=runner.fleet,
        status=runner.status,
        last_seen=runner.last_seen,
        state=state,
        when=when,
        cut="; ".join(receipt.cut for receipt in receipts if receipt.cut),
        error=error,
        unsupported=bool(gaps),
        not_enforcing=not_enforcing,
    )
