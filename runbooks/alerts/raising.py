"""What findings do to alerts. Each step is safe to repeat, and to run in two workers at once."""

from django.db import IntegrityError, transaction

from ingest.detectors.findings import Finding
from ingest.detectors.windows import WINDOW
from runbooks.alerts.history import note_change, want_attention
from runbooks.alerts.joining import related_alert
from runbooks.alerts.models import Alert, FindingRecord, JoiningLock, TimelineEntry
from runbooks.alerts.records import add_finding, follow_record, new_alert, new_record
from runbooks.causes.assessment import Assessment
from runbooks.silences.queries import is_silenced
from trust.actors import SYSTEM, Actor

# Further tickets are counted in the alert's last finding of their detector.
MAX_FINDINGS = 50

_Kind = TimelineEntry.Kind


@transaction.atomic
def report(finding: Finding, assessment: Assessment | None = None) -> None:
    """Add the finding to the alert that has its key, or to a related one, or open an alert."""
    if finding.detector:
        JoiningLock.objects.select_for_update().get_or_create(pk=1)
    if locked := locked_record(finding.key):
        add_finding(locked[1], finding, assessment)
        _update(*locked)
    elif not is_handled(finding):
        record = new_record(finding, assessment)
        if alert := related_alert(record) if finding.detector else None:
            _join(alert, record)
        else:
            open_for(SYSTEM, record)


def is_handled(finding: Finding) -> bool:
    """Someone may have resolved this very incident while a detector was measuring it."""
    dealt_with = FindingRecord.objects.filter(
        key=finding.key,
        alert__resolved_at__gt=finding.span.start,
        first_seen_at__lte=finding.span.end + WINDOW,
    )
    return not finding.adds and dealt_with.exists()


def locked_record(key: str) -> tuple[Alert, FindingRecord] | None:
    """The alert's lock covers its findings."""
    open_records = FindingRecord.objects.filter(key=key, open=True)
    while alert_id := open_records.values_list("alert_id", flat=True).first():
        alert = Alert.objects.select_for_update().get(pk=alert_id)
        # It may have been merged or resolved while the lock was awaited.
        if record := open_records.filter(alert=alert).first():
            return alert, record
    return None


def open_for(actor: Actor, record: FindingRecord) -> Alert:
    alert = new_alert(record)
    alert.silenced = is_silenced(record)
    try:
        with transaction.atomic():
            alert.save()
    except IntegrityError:  # Another worker came first.
        return Alert.objects.get(key=record.key, resolved_at=None)
    record.alert = alert
    record.save()
    note_change(actor, alert, _Kind.OPENED, alert.title)
    return alert


def _join(alert: Alert, record: FindingRecord) -> None:
    is_news = (record.severity, alert.severity) == (Alert.Severity.PAGE, Alert.Severity.TICKET)
    alike = alert.findings.filter(detector=record.detector).last()
    if alike and not is_news and alert.findings.count() >= MAX_FINDINGS:
        alike.count, alike.last_seen_at = alike.count + record.count, record.last_seen_at
        alike.traits = {k: v for k, v in alike.traits.items() if record.traits.get(k) == v}
        _update(alert, alike)
        return
    record.alert = alert
    was_settled = alert.recovered_at or alert.snoozed_until
    if record.severity == Alert.Severity.PAGE and was_settled and not is_news:
        alert.recovered_at = None
        want_attention(alert)
        _update(alert, record)
        note_change(SYSTEM, alert, _Kind.RELAPSED, record.title)
    elif not _update(alert, record):
        note_change(SYSTEM, alert, _Kind.JOINED, record.title)


def _update(alert: Alert, record: FindingRecord) -> bool:
    """Say whether that made a ticket a page."""
    before = alert.severity
    record.save()
    follow_record(alert, record)
    if alert.severity == before:
        alert.save()
        return False
    want_attention(alert)
    note_change(SYSTEM, alert, _Kind.ESCALATED, record.title)
    return True
