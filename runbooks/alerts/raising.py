"""What findings do to alerts. Each step is safe to repeat, and to run in two workers at once."""

from django.db import IntegrityError, transaction

from ingest.detectors.findings import Finding
from ingest.detectors.windows import WINDOW
from runbooks.alerts.history import note_change, want_attention
from runbooks.alerts.joining import related_alert
from runbooks.alerts.models import Alert, FindingRecord, JoiningLock, TimelineEntry
from runbooks.alerts.records import add_finding, fold_record, follow_record, new_alert, new_record
from runbooks.causes.assessment import Assessment
from runbooks.silences.queries import is_silenced
from trust.actors import SYSTEM, Actor

# Further single events are counted in the alert's last finding of their detector.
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
    is_page = record.severity == Alert.Severity.PAGE
    escalates = is_page and alert.severity == Alert.Severity.TICKET
    relapses = is_page and not escalates and bool(alert.recovered_at or alert.snoozed_until)
    alike = alert.findings.filter(detector=record.detector, adds=True).last()
    # A window is measured again and again, so only single events can be counted in.
    is_foldable = record.adds and not (escalates or relapses)
    if alike and is_foldable and alert.findings.count() >= MAX_FINDINGS:
        fold_record(alike, record)
        _update(alert, alike)
        return
    record.alert = alert
    if relapses:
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
