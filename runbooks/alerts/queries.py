from collections.abc import Sequence
from datetime import datetime

from django.db.models import QuerySet

from ingest.detectors.findings import Span
from runbooks.alerts.models import Alert
from trust.actors import Actor, Right
from trust.errors import NotFound

UNRESOLVED = (Alert.Status.OPEN, Alert.Status.ACKNOWLEDGED)
_HARMLESS = (Alert.Resolution.EXPECTED, Alert.Resolution.FALSE_POSITIVE)


def list_alerts(
    actor: Actor, *, status: Sequence[str] = (), signal: str = "", severity: str = ""
) -> QuerySet[Alert]:
    """Newest first."""
    actor.require(Right.VIEW)
    wanted = {"status__in": status, "signal": signal, "severity": severity}
    filters = {name: value for name, value in wanted.items() if value}
    return Alert.objects.filter(**actor.scope.lookup(), **filters).order_by("-id")


def get_alert(actor: Actor, alert_id: int, *, lock: bool = False) -> Alert:
    alerts = list_alerts(actor).filter(pk=alert_id)
    alert = (alerts.select_for_update() if lock else alerts).first()
    if alert is None:
        raise NotFound(f"There is no alert {alert_id}.")
    return alert


def incident_spans(key: str, since: datetime) -> list[Span]:
    """When this signal was in trouble, leaving out what people have called harmless."""
    alerts = Alert.objects.filter(key=key, last_seen_at__gt=since).exclude(resolution__in=_HARMLESS)
    return [Span(*times) for times in alerts.values_list("first_seen_at", "last_seen_at")]


def last_resolved_at(key: str) -> datetime | None:
    resolved = Alert.objects.filter(key=key, status=Alert.Status.RESOLVED)
    return resolved.order_by("-id").values_list("resolved_at", flat=True).first()
