"""Runs the detectors and turns their findings into alerts."""

from datetime import datetime

from django.utils import timezone

from fleet.toggles.queries import containment_reasons
from ingest.detectors import deny_rate
from ingest.detectors.windows import window_at
from ingest.storage import event_store
from runbooks.alerts.queries import incident_spans, last_resolved_at
from runbooks.alerts.raising import report, track_recovery
from runbooks.metrics import LAST_DETECTION
from trust.scope import EVERYTHING


def run_detectors() -> None:
    store, now = event_store(), timezone.now()
    for series in deny_rate.active_series(store, now):
        reading = deny_rate.evaluate(store, series, _state(series, now), now)
        if reading.finding:
            report(reading.finding)
        track_recovery(series.key, firing=bool(reading.finding), calm=reading.calm)
    LAST_DETECTION.set(now.timestamp())


def _state(series: deny_rate.Series, now: datetime) -> deny_rate.State:
    since = window_at(now).start - deny_rate.BASELINE
    return deny_rate.State(
        incidents=incident_spans(series.key, since),
        ignored_reasons=containment_reasons(EVERYTHING, series.fleet, since),
        handled_until=last_resolved_at(series.key),
    )
