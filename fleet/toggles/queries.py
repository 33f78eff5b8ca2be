"""Toggles, what they would touch, and what they did."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from fleet.runners.queries import RunnerSummary, Status, runners_serving
from fleet.toggles.drafts import draft_toggle
from fleet.toggles.models import Toggle
from fleet.toggles.progress import Progress, Rollout, progress
from ingest.storage import event_store
from ingest.store.interface import Filter
from sandwatch.policy.decision import DENY_REASONS
from trust.actors import Actor, Right
from trust.errors import NotFound
from trust.scope import Scope

REACH_SPAN = timedelta(hours=1)
# A runner last heard of longer than this before a change has no bearing on it.
RECENT = timedelta(days=1)


@dataclass(frozen=True)
class Reach:
    # Live now.
    runners: int
    # In the last hour.
    calls: int
    sessions: int
    tenants: int


def list_toggles(
    actor: Actor, *, in_force: bool | None = None, alert_id: int | None = None
) -> QuerySet[Toggle]:
    """Newest first."""
    actor.require(Right.VIEW)
    toggles = Toggle.objects.filter(**actor.scope.lookup()).order_by("-id")
    if in_force is not None:
        toggles = toggles.filter(lifted_at__isnull=in_force)
    return toggles if alert_id is None else toggles.filter(alert_id=alert_id)


def get_toggle(actor: Actor, id: int) -> Toggle:
    if toggle := list_toggles(actor).filter(pk=id).first():
        return toggle
    raise NotFound(f"There is no toggle {id}.")


def rollout(actor: Actor, toggle: Toggle) -> Rollout:
    """Where the toggle stands on each runner or, once it is lifted, where the lift does."""
    actor.require(Right.VIEW, tenant=toggle.tenant)
    runners = _runners_reached(actor, toggle)
    # Read after the runners, so that each of their fleets has its placement by now.
    placements = toggle.placements.all()
    revisions = {
        p.fleet_id: p.set_revision if toggle.in_force else p.lift_revision for p in placements
    }
    receipts = defaultdict(list)
    for receipt in toggle.receipts.order_by("id"):
        receipts[receipt.fleet, receipt.runner].append(receipt)

    def standing(runner: RunnerSummary) -> Progress:
        # A fleet that appeared after the lift never had the toggle: any of its states will do.
        revision = revisions.get(runner.fleet) or 1
        return progress(toggle, runner, revision, receipts[runner.fleet, runner.name])

    recent = [runner for runner in runners if runner.last_seen > toggle.changed_at - RECENT]
    return Rollout(
        lifted=not toggle.in_force,
        runners=[standing(runner) for runner in runners if runner.leases],
        departed=[standing(runner) for runner in recent if runner.status == Status.DEPARTED],
        events_only=[runner for runner in recent if runner.status == Status.EVENTS_ONLY],
    )


def reach(
    actor: Actor, *, kind: str, target: str, fleet: str = "", tenant: str = "", runner: str = ""
) -> Reach:
    """What such a toggle would touch, as far as the actor may see."""
    actor.require(Right.VIEW, tenant=tenant or None)
    toggle = draft_toggle(kind=kind, target=target, fleet=fleet, tenant=tenant, runner=runner)
    fields = {
        "type": "tool_call",
        "tool": target,
        "fleet": fleet,
        "tenant": tenant,
        "runner": runner,
    }
    where = Filter(
        start=timezone.now() - REACH_SPAN,
        equals={name: [value] for name, value in fields.items() if value},
    )
    groups = event_store().aggregate(actor.scope, where, group_by=("tenant", "session"))
    return Reach(
        runners=sum(each.status == Status.LIVE for each in _runners_reached(actor, toggle)),
        calls=sum(group.totals.events for group in groups),
        sessions=sum(bool(group.key[1]) for group in groups),
        tenants=len({group.key[0] for group in groups} - {""}),
    )


def containment_reasons(scope: Scope, fleet: str, since: datetime) -> set[str]:
    """The deny reasons of toggles that were in force in the fleet at any time since then."""
    toggles = Toggle.objects.filter(
        Q(lifted_at=None) | Q(lifted_at__gte=since),
        Q(**scope.lookup()) | Q(tenant="") if scope.tenants is not None else Q(),
        fleet__in=("", fleet),
    )
    return {DENY_REASONS[kind] for kind in toggles.values_list("kind", flat=True).distinct()}


def _runners_reached(actor: Actor, toggle: Toggle) -> list[RunnerSummary]:
    scope = Scope.of([toggle.tenant]) if toggle.tenant else actor.scope
    return runners_serving(scope, fleet=toggle.fleet, name=toggle.runner)
