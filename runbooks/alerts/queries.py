from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from ingest.detectors.findings import Span
from runbooks.alerts.models import Alert
from trust.actors import Actor, Right
from trust.errors import NotFound

UNRESOLVED = (Alert.Status.OPEN, Alert.Status.ACKNOWLEDGED)
_LONGEST_BASELINE = timedelta(days=28)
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


@dataclass(frozen=True)
class Past:
    """What a fleet's alerts tell its detectors; `Surroundings` explains each part."""

    since: datetime
    incidents: dict[str, list[Span]] = field(default_factory=dict)
    handled_until: dict[str, datetime] = field(default_factory=dict)
    open_keys: set[str] = field(default_factory=set)


def past_findings(fleet: str) -> Past:
    past = Past(timezone.now() - _LONGEST_BASELINE)
    for alert in Alert.objects.filter(fleet=fleet, last_seen_at__gt=past.since).order_by("id"):
        if alert.resolution not in _HARMLESS:
            span = Span(alert.first_seen_at, alert.last_seen_at)
            past.incidents.setdefault(alert.key, []).append(span)
        if alert.resolved_at:
            past.handled_until[alert.key] = alert.resolved_at
        else:
            past.open_keys.add(alert.key)
    return past


def last_resolved_at(key: str) -> datetime | None:
    resolved = Alert.objects.filter(key=key, status=Alert.Status.RESOLVED)
    return resolved.order_by("-id").values_list("resolved_at", flat=True).first()
