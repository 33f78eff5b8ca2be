"""What detectors do to alerts. Each step is safe to repeat, and to run in two workers at once."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from ingest.detectors.findings import Finding
from runbooks.alerts.actions import resolve
from runbooks.alerts.history import note_change
from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.alerts.queries import UNRESOLVED, last_resolved_at
from trust.actors import SYSTEM

# A signal that returns sooner than this is still the same alert.
QUIET_PERIOD = timedelta(minutes=15)


@transaction.atomic
def report(finding: Finding) -> None:
    """Open an alert for the finding, or add it to the one that is open."""
    unresolved = Alert.objects.select_for_update().filter(status__in=UNRESOLVED)
    alert = unresolved.filter(key=finding.key).first()
    if alert is not None:
        _merge(alert, finding)
        return
    # Someone may have resolved this very incident while the detector was measuring it.
    if (resolved_at := last_resolved_at(finding.key)) and finding.span.start < resolved_at:
        return
    alert, created = unresolved.get_or_create(key=finding.key, defaults=_new_alert(finding))
    if created:
        note_change(SYSTEM, alert, TimelineEntry.Kind.OPENED, alert.title)


def track_recovery(key: str, *, firing: bool, calm: bool) -> None:
    """Follow an open alert's signal. One that is neither firing nor calm changes nothing."""
    unresolved = Alert.objects.filter(key=key, status__in=UNRESOLVED)
    if not unresolved.exists():
        return
    with transaction.atomic():
        alert, now = unresolved.select_for_update().first(), timezone.now()
        if alert is None:
            return
        if not calm:
            if firing and alert.recovered_at and alert.last_seen_at > alert.recovered_at:
                alert.recovered_at = None
                alert.save()
                note_change(SYSTEM, alert, TimelineEntry.Kind.RELAPSED, alert.title)
        elif alert.recovered_at is None:
            alert.recovered_at = now
            alert.save()
            note_change(SYSTEM, alert, TimelineEntry.Kind.RECOVERED)
        elif not firing and now - alert.recovered_at >= QUIET_PERIOD:
            resolve(SYSTEM, alert.pk, resolution=Alert.Resolution.RECOVERED)


def _merge(alert: Alert, finding: Finding) -> None:
    is_newer = finding.span.end > alert.last_seen_at
    has_moved = is_newer and finding.culprit.get("tool") not in (None, alert.culprit.get("tool"))
    if finding.count > alert.count or has_moved:
        for name, value in _description(finding).items():
            setattr(alert, name, value)
    alert.first_seen_at = min(alert.first_seen_at, finding.span.start)
    alert.last_seen_at = max(alert.last_seen_at, finding.span.end)
    escalated = (alert.severity, finding.severity) == (Alert.Severity.TICKET, Alert.Severity.PAGE)
    if escalated:
        alert.severity = finding.severity
    alert.save()
    if escalated:
        note_change(SYSTEM, alert, TimelineEntry.Kind.ESCALATED, finding.title)


def _new_alert(finding: Finding) -> dict[str, Any]:
    return _description(finding) | {
        "signal": finding.signal,
        "severity": finding.severity,
        "fleet": finding.fleet,
        "tenant": finding.tenant,
        "first_seen_at": finding.span.start,
        "last_seen_at": finding.span.end,
    }


def _description(finding: Finding) -> dict[str, Any]:
    return {
        "title": finding.title,
        "count": finding.count,
        "series": dict(finding.series),
        "culprit": dict(finding.culprit),
        "figures": dict(finding.figures),
    }
