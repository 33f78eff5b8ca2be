"""Toggles, what they would touch, and what they did."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Unpack

from django.db.models import Q, QuerySet
from django.utils import timezone

from fleet.runners.queries import RunnerSummary, Status, runners_serving
from fleet.toggles.drafts import ToggleTerms, draft_toggle
from fleet.toggles.models import Rotation, Toggle
from fleet.toggles.progress import Progress, Rollout, progress
from fleet.toggles.reaching import Reach, measure_reach
from sandwatch.policy.decision import DENY_REASONS
from trust.actors import Actor, Right
from trust.errors import NotFound
from trust.scope import Scope
from trust.tokens.models import Token

# A runner last heard of longer than this before a change has no bearing on it.
RECENT = timedelta(days=1)


def list_toggles(
    actor: Actor, *, in_force: bool | None = None, alert_id: int | None = None
) -> QuerySet[Toggle]:
    """Newest first."""
    actor.require(Right.VIEW)
    toggles = Toggle.objects.filter(**actor.scope.lookup()).order_by("-id")
    if in_force is not None:
        ended = Q(lifted_at__isnull=False) | Q(expires_at__lte=timezone.now())
        toggles = toggles.exclude(ended) if in_force else toggles.filter(ended)
    return toggles if alert_id is None else toggles.filter(alert_id=alert_id)


def get_toggle(actor: Actor, id: int) -> Toggle:
    if toggle := list_toggles(actor).filter(pk=id).first():
        return toggle
    raise NotFound(f"There is no toggle {id}.")


def rollout(actor: Actor, toggle: Toggle) -> Rollout:
    """Where the toggle stands on each runner or, once it is lifted, where the lift does."""
    actor.require(Right.VIEW, tenant=toggle.tenant)
    if not toggle.reaches_runners:
        rotation = Rotation.objects.get(toggle=toggle)
        return Rollout(lifted=False, runners=[], departed=[], events_only=[], rotation=rotation)
    runners = runners_serving(_scope_reached(actor, toggle), fleet=toggle.fleet, name=toggle.runner)
    # Read after the runners, so that each of their fleets has its placement by now.
    placements = toggle.placements.all()
    revisions = {
        p.fleet_id: p.lift_revision if toggle.lifted else p.set_revision for p in placements
    }
    receipts = defaultdict(list)
    for receipt in toggle.receipts.order_by("id"):
        receipts[receipt.fleet, receipt.runner].append(receipt)
    breaches = {(breach.fleet, breach.runner): breach for breach in toggle.breaches.all()}

    def standing(runner: RunnerSummary) -> Progress:
        # A fleet that appeared after the lift never had the toggle: any of its states will do.
        revision = revisions.get(runner.fleet) or 1
        key = runner.fleet, runner.name
        return progress(toggle, runner, revision, receipts[key], breaches.get(key))

    recent = [runner for runner in runners if runner.last_seen > toggle.changed_at - RECENT]
    return Rollout(
        lifted=toggle.lifted,
        runners=[standing(runner) for runner in runners if runner.leases],
        departed=[standing(runner) for runner in recent if runner.status == Status.DEPARTED],
        events_only=[runner for runner in recent if runner.status == Status.EVENTS_ONLY],
        can_be_left=bool(toggle.runner) and toggle.in_force and _registered_itself(toggle),
    )


def reach(actor: Actor, *, kind: str, **terms: Unpack[ToggleTerms]) -> Reach:
    """What such a toggle would touch, as far as the actor may see."""
    actor.require(Right.VIEW)
    toggle = draft_toggle(kind, **terms)
    actor.require(Right.VIEW, tenant=toggle.tenant or None)
    return measure_reach(_scope_reached(actor, toggle), toggle)


def containment_reasons(scope: Scope, fleet: str, since: datetime) -> set[str]:
    """The deny reasons of toggles that were in force in the fleet at any time since then."""
    toggles = Toggle.objects.filter(
        Q(lifted_at=None) | Q(lifted_at__gte=since),
        Q(**scope.lookup()) | Q(tenant="") if scope.tenants is not None else Q(),
        fleet__in=("", fleet),
        kind__in=DENY_REASONS,
    )
    return {DENY_REASONS[kind] for kind in toggles.values_list("kind", flat=True).distinct()}


def _scope_reached(actor: Actor, toggle: Toggle) -> Scope:
    return Scope.of([toggle.tenant]) if toggle.tenant else actor.scope


def _registered_itself(toggle: Toggle) -> bool:
    tokens = Token.objects.filter(name=toggle.runner, registered_by__isnull=False)
    return (tokens.filter(fleet=toggle.fleet) if toggle.fleet else tokens).exists()
