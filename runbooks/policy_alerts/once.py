"""Alerts for things that happen once, however often they are looked for."""

from collections.abc import Iterable
from datetime import timedelta

from ingest.detectors.findings import Finding
from runbooks.alerts.models import Alert
from runbooks.alerts.raising import report

# How long the workers may be down without such a thing going unreported.
LOOK_BACK = timedelta(days=14)


def report_once(findings: Iterable[Finding]) -> None:
    by_key = {finding.key: finding for finding in findings}
    raised = set(Alert.objects.filter(key__in=by_key).values_list("key", flat=True))
    for key, finding in by_key.items():
        if key not in raised:
            report(finding)
