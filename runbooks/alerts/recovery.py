"""Whether an alert's signals have returned to normal. Only a measurement can say so."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from runbooks.alerts.actions import resolve
from runbooks.alerts.history import note_change
from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.alerts.raising import locked_record
from trust.actors import SYSTEM

# A signal that returns sooner than this is still the same alert.
QUIET_PERIOD = timedelta(minutes=15)


@transaction.atomic
def track_recovery(key: str, *, firing: bool, calm: bool) -> None:
    """Follow an open finding's signal. One that is neither firing nor calm changes nothing."""
    if (locked := locked_record(key)) is None:
        return
    (alert, record), now = locked, timezone.now()
    if calm and not record.recovered_at:
        record.recovered_at = now
        record.save()
    elif firing and not calm and record.recovered_at and record.last_seen_at > record.recovered_at:
        record.recovered_at = None
        record.save()
    findings = list(alert.findings.all())
    is_calm = all(each.recovered_at for each in findings if not each.adds)
    if is_calm and not alert.recovered_at:
        alert.recovered_at = now
        note_change(SYSTEM, alert, TimelineEntry.Kind.RECOVERED)
    elif alert.recovered_at and not is_calm:
        alert.recovered_at = None
        note_change(SYSTEM, alert, TimelineEntry.Kind.RELAPSED, record.title)
    elif alert.recovered_at and calm and not firing and now - alert.recovered_at >= QUIET_PERIOD:
        # Single events do not un-happen, and an escalation is a person's to close.
        needs_a_person = alert.escalation or any(each.adds for each in findings)
        if not needs_a_person:
            resolve(SYSTEM, alert.pk, resolution=Alert.Resolution.RECOVERED)
