from collections.abc import Sequence

from django.db.models import Case, Q, QuerySet, When

from runbooks.alerts.models import Alert
from trust.actors import Actor, Right
from trust.errors import NotFound
from trust.people.models import User

UNRESOLVED = (Alert.Status.OPEN, Alert.Status.ACKNOWLEDGED)
QUIET = Q(silenced=True) | Q(snoozed_until__isnull=False)


def list_alerts(
    actor: Actor,
    *,
    status: Sequence[str] = (),
    signal: str = "",
    severity: str = "",
    owner: str = "",
) -> QuerySet[Alert]:
    """Newest first."""
    actor.require(Right.VIEW)
    wanted = {"status__in": status, "signal": signal, "severity": severity, "owner": owner}
    filters = {name: value for name, value in wanted.items() if value}
    return Alert.objects.filter(**actor.scope.lookup(), **filters).order_by("-id")


def by_urgency(alerts: QuerySet[Alert]) -> QuerySet[Alert]:
    """Pages before tickets, and in each, first those that have waited longest for an answer."""
    return alerts.order_by(
        Case(When(QUIET, then=1), default=0), "severity", "-status", "waiting_since", "id"
    )


def get_alert(actor: Actor, alert_id: int, *, lock: bool = False) -> Alert:
    alerts = list_alerts(actor).filter(pk=alert_id)
    alert = (alerts.select_for_update() if lock else alerts).first()
    if alert is None:
        raise NotFound(f"There is no alert {alert_id}.")
    return alert


def list_responders(actor: Actor) -> list[str]:
    """Who could own an alert that the actor can see."""
    actor.require(Right.RESPOND)
    tenants = actor.scope.tenants
    people = (user.actor for user in User.objects.filter(is_active=True).order_by("name"))
    return [
        each.name
        for each in people
        if each.may(Right.RESPOND) and (tenants is None or any(map(each.scope.covers, tenants)))
    ]
