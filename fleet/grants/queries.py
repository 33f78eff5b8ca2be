"""Grants, and what was done under them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from fleet.deploys.models import Deploy
from fleet.grants.arrival import Arrival, arrival
from fleet.grants.models import Grant, GrantStatus
from fleet.reviews.second import refusal_of, require_second_person
from ingest.storage import event_store
from ingest.store.interface import Filter
from sandwatch.events import StoredEvent
from trust.actors import Actor, Right
from trust.audit.models import AuditEntry
from trust.audit.queries import audit_entries
from trust.errors import Conflict, Forbidden, NotFound

MAX_LISTED = 200
# A runner's clock may be behind the console's.
_CLOCK_SLACK = timedelta(hours=1)


@dataclass(frozen=True)
class Touched:
    """Events that carry a grant and agree in these fields."""

    type: str
    tool: str
    destination: str
    resource: str
    events: int


@dataclass(frozen=True, kw_only=True)
class GrantLog:
    grant: Grant
    start: datetime
    # Now, while it is in force.
    end: datetime
    # Each list holds at most MAX_LISTED, the most frequent or the newest; the counts are of all.
    event_count: int
    touched: list[Touched]
    events: list[StoredEvent]
    # What the holder did in the console in that span.
    action_count: int
    actions: list[AuditEntry]
    deploys: list[Deploy]
    arrival: Arrival


def list_grants(actor: Actor, *, open: bool | None = None) -> QuerySet[Grant]:
    """Newest first. Those that are `open` have started and await their review."""
    actor.require(Right.VIEW)
    grants = Grant.objects.filter(**actor.scope.lookup()).select_related("exception")
    if open is not None:
        grants = grants.filter(exception__isnull=False, exception__reviewed_at__isnull=open)
    return grants.order_by("-id")


def get_grant(actor: Actor, id: int) -> Grant:
    if grant := list_grants(actor).filter(pk=id).first():
        return grant
    raise NotFound(f"There is no grant {id}.")


def emergencies(since: datetime) -> list[Grant]:
    """Grants that their holders have started alone since then, oldest first."""
    return list(Grant.objects.filter(emergency=True, started_at__gte=since).order_by("started_at"))


def deploy_grant(actor: Actor, fleet: str) -> Grant | None:
    """A grant under which the actor may now deploy to the fleet alone."""
    held = list_grants(actor).filter(
        kind=Grant.Kind.DEPLOY, requested_by=actor.label, fleet__in=("", fleet)
    )
    return held.filter(revoked_at=None, expires_at__gt=timezone.now()).first()


def usable_grant(actor: Actor, id: int, fleet: str) -> Grant:
    grant = get_grant(actor, id)
    if (grant.kind, grant.requested_by) != (Grant.Kind.DEPLOY, actor.label):
        raise Forbidden(f"Grant {id} does not let {actor.label} deploy alone.")
    if grant.fleet not in ("", fleet):
        raise Forbidden(f"Grant {id} is for fleet {grant.fleet}, not {fleet}.")
    if grant.status != GrantStatus.ACTIVE:
        raise Forbidden(f"Grant {id} is not in force: it is {grant.status}.")
    return grant


def require_grant_approver(actor: Actor, grant: Grant) -> None:
    refusal = "asked for this grant or gains by it, so someone else must approve it"
    first = [grant.requested_by, grant.user]
    require_second_person(actor, first, tenant=grant.tenant, refusal=refusal)


def why_not_approve_grant(actor: Actor, grant: Grant) -> str:
    """Why the actor cannot approve it; "" if they can."""
    return refusal_of(lambda: require_grant_approver(actor, grant))


def grant_log(actor: Actor, grant: Grant) -> GrantLog:
    """Everything touched under a grant that has started. It takes the right to read audit."""
    actor.require(Right.READ_AUDIT, tenant=grant.tenant)
    if not (grant.started_at and grant.ends_at):
        raise Conflict("This grant has not started, so it has no log.")
    start, end = grant.started_at, min(grant.ends_at, timezone.now())
    # No end: a runner that has not heard of a revocation goes on using the grant.
    carrying = Filter(start=start - _CLOCK_SLACK, equals={"grant": [grant.uid]})
    store, fields = event_store(), ("type", "tool", "destination", "resource")
    touched = [
        Touched(**dict(zip(fields, group.key, strict=True)), events=group.totals.events)
        for group in store.aggregate(actor.scope, carrying, group_by=fields)
    ]
    actions = audit_entries(actor, actor=grant.requested_by).filter(time__range=(start, end))
    return GrantLog(
        grant=grant,
        start=start,
        end=end,
        event_count=sum(each.events for each in touched),
        touched=sorted(touched, key=lambda each: -each.events)[:MAX_LISTED],
        events=store.page(actor.scope, carrying, limit=MAX_LISTED).events,
        action_count=actions.count(),
        actions=list(actions[:MAX_LISTED]),
        deploys=list(grant.deploys.order_by("-id")),
        arrival=arrival(grant),
    )
