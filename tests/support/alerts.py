"""Findings and alerts in a line each."""

import uuid

from django.utils import timezone

from ingest.detectors.findings import Finding, Span
from runbooks.alerts.models import FindingRecord
from runbooks.alerts.raising import report


def finding(**fields):
    now = timezone.now()
    defaults = {"signal": "deny_rate", "severity": "page", "title": "Trouble", "count": 1}
    return Finding(**defaults | {"key": uuid.uuid4().hex, "span": Span(now, now)} | fields)


def raised(**fields):
    """The alert that such a finding opens or joins."""
    report(found := finding(**fields))
    return FindingRecord.objects.get(key=found.key, open=True).alert
