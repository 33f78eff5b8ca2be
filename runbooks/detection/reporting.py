"""From detectors' findings to alerts."""

from dataclasses import replace
from datetime import timedelta

import msgspec
from django.db import transaction
from django.utils import timezone

from ingest.detectors.findings import Finding, Span
from runbooks.alerts.models import FindingRecord
from runbooks.alerts.raising import is_handled, report
from runbooks.causes.assessment import Assessment, assess
from runbooks.detection.faults import isolated
from runbooks.detection.models import PendingFinding

# As a spike goes on, more is known of its cause and of who takes part.
_REASSESS = timedelta(seconds=30)
_PENDING_AT_ONCE = 100


def report_measured(finding: Finding) -> None:
    assessment, now = _assessment(finding), timezone.now()
    # Its last bucket may not be over yet.
    span = Span(min(finding.span.start, now), min(finding.span.end, now))
    report(replace(finding, span=span), assessment)


def report_pending() -> None:
    """Each counts once, since its row goes in the transaction that reports it."""
    urgent = PendingFinding.objects.order_by("severity", "id")[:_PENDING_AT_ONCE]
    for row in sorted(urgent, key=lambda row: row.pk):
        finding = msgspec.json.decode(row.body, type=Finding)
        assessment = _assessment(finding)
        with transaction.atomic():
            if row.delete()[0]:
                with isolated(finding.detector, finding.fleet):
                    report(finding, assessment)


def _assessment(finding: Finding) -> Assessment | None:
    """An alert without its cause is better than none."""
    with isolated(finding.detector, finding.fleet):
        if _wants_assessment(finding):
            return assess(finding)
    return None


def _wants_assessment(finding: Finding) -> bool:
    if (record := FindingRecord.objects.filter(key=finding.key, open=True).first()) is None:
        return not is_handled(finding)
    has_grown = finding.span.end > record.last_seen_at
    is_due = timezone.now() - record.assessed_at > _REASSESS or finding.culprit != record.culprit
    is_worse = finding.count > record.peak
    return not finding.adds and (has_grown or is_worse) and is_due
