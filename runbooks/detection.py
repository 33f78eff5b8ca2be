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
    for fleet in deny_rate.active_fleets(store, now):
        reading = deny_rate.evaluate(store, _fleet_state(fleet, now), now)
        if reading.finding:
            report(reading.finding)
        track_recovery(deny_rate.alert_key(fleet), firing=bool(reading.finding), calm=reading.calm)
    LAST_DETECTION.set(now.timestamp())


def _fleet_state(fleet: str, now: datetime) -> deny_rate.FleetState:
    key, since = deny_rate.alert_key(fleet), window_at(now).start - deny_rate.BASELINE
    return deny_rate.FleetState(
        fleet,
        incidents=incident_spans(key, since),
        ignored_reasons=containment_reasons(EVERYTHING, fleet, since),
        handled_until=last_resolved_at(key),
    )
