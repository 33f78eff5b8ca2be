"""Turns findings into rows, and an alert's rows into what the alert says."""

import msgspec
from django.utils import timezone

from ingest.detectors.findings import MAX_SAMPLES, Finding
from ingest.hosts import domain_of
from runbooks.alerts.models import Alert, Described, FindingRecord, Severity
from runbooks.causes.assessment import Assessment
from runbooks.causes.remedies import toggles_for

_WORDS = ("title", "series", "culprit", "figures", "measure", "usual", "support")
_LEADING = (
    "key",
    "signal",
    "detector",
    "title",
    "count",
    "series",
    "culprit",
    "figures",
    "cause",
    "late",
)


def new_record(finding: Finding, assessment: Assessment | None) -> FindingRecord:
    names = ("key", "signal", "detector", "severity", "fleet", "tenant", "count", "late", "adds")
    record = FindingRecord(
        first_seen_at=finding.span.start,
        last_seen_at=finding.span.end,
        **{name: getattr(finding, name) for name in names},
    )
    _take_words(record, finding)
    _take_assessment(record, assessment or Assessment(finding.culprit, finding.samples))
    return record


def add_finding(record: FindingRecord, finding: Finding, assessment: Assessment | None) -> None:
    """It keeps the words of its worst finding, unless the trouble has moved to another tool."""
    is_newer = finding.span.end > record.last_seen_at
    has_moved = is_newer and finding.culprit.get("tool") not in (None, record.culprit.get("tool"))
    rank = (finding.severity == Severity.PAGE.value, finding.count)
    if rank > (record.severity == Severity.PAGE, record.peak) or (has_moved and not finding.adds):
        _take_words(record, finding)
    if finding.adds:
        record.count += finding.count
        shared = dict(finding.culprit)
        if "destination" in shared:
            shared.setdefault("domain", domain_of(shared["destination"]))
        record.traits = {k: v for k, v in record.traits.items() if shared.get(k) == v}
        fresh = [s for s in msgspec.to_builtins(finding.samples) if s not in record.samples]
        record.samples = [*record.samples, *fresh][:MAX_SAMPLES]
    else:
        record.count = record.peak
        if assessment and dict(finding.culprit) == record.culprit:
            _take_assessment(record, assessment)
        record.assessed_at = timezone.now() if assessment else record.assessed_at
    _widen(record, finding.tenant, finding.severity)
    record.first_seen_at = min(record.first_seen_at, finding.span.start)
    record.last_seen_at = max(record.last_seen_at, finding.span.end)


def fold_record(kept: FindingRecord, record: FindingRecord) -> None:
    kept.count += record.count
    kept.last_seen_at = max(kept.last_seen_at, record.last_seen_at)
    kept.traits = {k: v for k, v in kept.traits.items() if record.traits.get(k) == v}
    _widen(kept, record.tenant, record.severity)


def follow_record(alert: Alert, record: FindingRecord) -> None:
    """The first page leads the alert, or else the first finding."""
    outranks = (alert.severity, record.severity) == (Severity.TICKET, Severity.PAGE)
    leads = record.key == alert.key or (outranks and bool(alert.detector and record.detector))
    if leads:
        for name in _LEADING:
            setattr(alert, name, getattr(record, name))
    if (alert.cause or {}).get("refuses"):
        alert.suggested_toggle = None
    elif (toggles := toggles_for(record)) and (leads or alert.suggested_toggle is None):
        alert.suggested_toggle = toggles[0]
    if record.detector:
        _widen(alert, record.tenant, record.severity)
    elif outranks:
        alert.severity = Severity.PAGE
    # A ticket beside a page is supporting evidence, and often spans a whole window.
    if leads or record.severity == alert.severity:
        alert.first_seen_at = min(alert.first_seen_at, record.first_seen_at)
        alert.last_seen_at = max(alert.last_seen_at, record.last_seen_at)


def new_alert(record: FindingRecord) -> Alert:
    alert = Alert(**{field.name: getattr(record, field.name) for field in Described._meta.fields})
    follow_record(alert, record)
    return alert


def _widen(row: Described, tenant: str, severity: str) -> None:
    """What tells of two tenants is for neither's people to see."""
    row.tenant = row.tenant if row.tenant == tenant else ""
    row.severity = Severity.PAGE if severity == Severity.PAGE else row.severity


def _take_words(record: FindingRecord, finding: Finding) -> None:
    record.peak = finding.count
    for name in _WORDS:
        setattr(record, name, msgspec.json.decode(msgspec.json.encode(getattr(finding, name))))


def _take_assessment(record: FindingRecord, assessment: Assessment) -> None:
    # Those that opened the alert stay put while it is read.
    if not record.samples or assessment.traits.get("tool") != record.traits.get("tool"):
        record.samples = list(msgspec.to_builtins(assessment.samples))
    record.traits = dict(assessment.traits)
    record.cause = msgspec.to_builtins(assessment.cause)
