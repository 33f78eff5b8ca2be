"""Snoozes and silences end."""

from django.db import transaction
from django.utils import timezone

from runbooks.alerts.history import note_change, want_attention
from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.alerts.queries import QUIET, UNRESOLVED
from runbooks.silences.queries import is_silenced
from trust.actors import SYSTEM


def sweep_alerts() -> None:
    """Safe to repeat, and to run in two workers at once."""
    quiet = Alert.objects.filter(QUIET, status__in=UNRESOLVED)
    for due in [alert for alert in quiet if _why_awake(alert)]:
        with transaction.atomic():
            alert = quiet.select_for_update().filter(pk=due.pk).first()
            if alert and (why := _why_awake(alert)):
                alert.silenced = alert.silenced and _is_covered(alert)
                want_attention(alert)
                note_change(SYSTEM, alert, TimelineEntry.Kind.WOKE, why)


def _why_awake(alert: Alert) -> str:
    if alert.silenced and not _is_covered(alert):
        return "No silence covers it any more"
    return (
        "The snooze ended" if alert.snoozed_until and alert.snoozed_until <= timezone.now() else ""
    )


def _is_covered(alert: Alert) -> bool:
    return all(map(is_silenced, alert.findings.all()))
