"""Everyone is paged when someone breaks the glass alone."""

from django.utils import timezone

from fleet.grants.queries import emergencies
from ingest.detectors.findings import Finding, Span
from runbooks.policy_alerts.once import LOOK_BACK, report_once

SIGNAL = "break_glass"


def page_for_emergencies() -> None:
    report_once(
        Finding(
            signal=SIGNAL,
            key=f"{SIGNAL}:{grant.uid}",
            severity="page",
            title=(
                f"{grant.requested_by} declared an emergency. {grant.description} "
                f"for {grant.minutes} min: {grant.reason}"
            ),
            fleet=grant.fleet,
            tenant=grant.tenant,
            span=Span(grant.started_at, grant.started_at),
            count=1,
            series={"grant": grant.uid},
        )
        for grant in emergencies(timezone.now() - LOOK_BACK)
        if grant.started_at
    )
