"""Every runner that the console knows of, and how it stands."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from fleet.runners.models import LEASE, Breach, Lease, Retirement, Runner
from ingest.senders import list_senders
from ingest.streams.queries import StreamHealth, stream_health
from sandwatch.control.parts import PARTS
from trust.actors import Actor, Right
from trust.errors import NotFound
from trust.scope import Scope


class Status(StrEnum):
    LIVE = "live"
    # Its lease ran out without a goodbye, so it may still be running calls.
    SILENT = "silent"
    DEPARTED = "departed"
    # Seen in events but never enrolled: no toggle reaches it.
    EVENTS_ONLY = "events-only"


@dataclass(frozen=True, kw_only=True)
class RunnerSummary:
    name: str
    fleet: str
    status: Status
    last_seen: datetime
    ephemeral: bool = False
    desired_revision: int | None = None
    # Events that it says it had to drop.
    dropped: int = 0
    # One for each of its processes.
    leases: tuple[Lease, ...] = ()
    # It allowed a call against a toggle that it had confirmed, and that is still in force.
    not_enforcing: bool = False
    # Only `list_runners` fills it in.
    stream: StreamHealth = field(default_factory=StreamHealth)

    @property
    def enforces(self) -> list[str]:
        """The kinds of toggle that all of its processes can enforce."""
        kinds = [set(lease.enforces) for lease in self.leases]
        return sorted(set.intersection(*kinds)) if kinds else []

    @property
    def bundle_parts(self) -> list[str]:
        """The parts of a bundle that all of its processes enforce."""
        declared = [lease.bundle_parts for lease in self.leases]
        return [part for part in PARTS if declared and all(part in each for each in declared)]

    @property
    def is_opa(self) -> bool:
        return any(lease.is_opa for lease in self.leases)

    @property
    def confirmed_revision(self) -> int | None:
        return min((lease.confirmed_revision for lease in self.leases), default=0) or None

    @property
    def up_to_date(self) -> bool:
        return bool(self.leases) and self.confirmed_revision == self.desired_revision

    @property
    def error(self) -> str:
        return next((lease.error for lease in self.leases if lease.error), "")


def list_runners(actor: Actor) -> list[RunnerSummary]:
    """By fleet and name."""
    actor.require(Right.VIEW)
    streams = stream_health()
    return [
        replace(runner, stream=streams.get((runner.fleet, runner.name), runner.stream))
        for runner in runners_serving(actor.scope)
    ]


def get_runner(actor: Actor, fleet: str, name: str) -> RunnerSummary:
    actor.require(Right.VIEW)
    found = runners_serving(actor.scope, fleet=fleet, name=name) if fleet and name else []
    if not found:
        raise NotFound("That fleet has no such runner.")
    return found[0]


def runners_serving(scope: Scope, *, fleet: str = "", name: str = "") -> list[RunnerSummary]:
    now = timezone.now()
    rows = Runner.objects.select_related("fleet").defer("fleet__signed").prefetch_related("leases")
    if fleet:
        rows = rows.filter(fleet=fleet)
    if name:
        rows = rows.filter(name=name)
    runners = {
        (runner.fleet.name, runner.name): _summary(runner, now)
        for runner in rows
        if _serves(scope, runner.tenants)
    }
    seen = Q(toggle__tenant__in=["", *scope.tenants]) if scope.tenants is not None else Q()
    for breach in Breach.objects.filter(seen, toggle__lifted_at=None):
        key = (breach.fleet, breach.runner)
        if key in runners and breach.stands(runners[key].leases):
            runners[key] = replace(runners[key], not_enforcing=True)
    for sender in list_senders(scope):
        key = (sender.fleet, sender.runner or sender.sender)
        if fleet in ("", key[0]) and name in ("", key[1]):
            known = runners.get(key) or RunnerSummary(
                fleet=key[0], name=key[1], status=Status.EVENTS_ONLY, last_seen=sender.last_seen
            )
            runners[key] = replace(known, dropped=known.dropped + sender.dropped)
    if unenrolled := {key for key, each in runners.items() if each.status == Status.EVENTS_ONLY}:
        for retired in Retirement.objects.all():
            key = (retired.fleet, retired.runner)
            if key in unenrolled and runners[key].last_seen <= retired.retired_at:
                runners[key] = replace(runners[key], status=Status.DEPARTED)
    return [runners[key] for key in sorted(runners)]


def count_live(scope: Scope, *, fleet: str = "", name: str = "") -> int:
    live = Lease.objects.filter(runner=OuterRef("pk"), renewed_at__gt=timezone.now() - LEASE)
    named = {column: value for column, value in {"fleet": fleet, "name": name}.items() if value}
    rows = Runner.objects.filter(Exists(live), **named).values_list("tenants", flat=True)
    return sum(_serves(scope, tenants) for tenants in rows)


def failing_leases() -> list[Lease]:
    """The processes that could not apply a state, of all that answer for their runners."""
    now = timezone.now()
    failing = Lease.objects.exclude(error="").values("runner")
    runners = Runner.objects.filter(pk__in=failing).prefetch_related("leases")
    return [lease for runner in runners for lease in runner.counted_leases(now) if lease.error]


def _serves(scope: Scope, tenants: list[str] | None) -> bool:
    return tenants is None or any(map(scope.covers, tenants))


def _summary(runner: Runner, now: datetime) -> RunnerSummary:
    leases = runner.counted_leases(now)
    status = Status.DEPARTED
    if leases:
        status = Status.LIVE if leases[0].is_live(now) else Status.SILENT
    return RunnerSummary(
        name=runner.name,
        fleet=runner.fleet.name,
        status=status,
        last_seen=max([runner.seen_at, *(lease.renewed_at for lease in leases)]),
        ephemeral=runner.ephemeral,
        desired_revision=runner.fleet.revision,
        leases=tuple(leases),
    )
