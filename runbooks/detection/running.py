"""Runs the detectors and turns their findings into alerts."""

from django.utils import timezone

from ingest.detectors.interface import Context
from ingest.detectors.memory import PassingMemory
from ingest.detectors.registry import detectors
from ingest.detectors.windows import window_at
from ingest.storage import event_store
from ingest.store.interface import Filter
from runbooks.alerts.raising import report, track_recovery
from runbooks.detection.surroundings import surroundings_of
from runbooks.metrics import LAST_DETECTION
from trust.scope import EVERYTHING


def run_detectors() -> None:
    store, now = event_store(), timezone.now()
    window = window_at(now)
    for group in store.aggregate(EVERYTHING, Filter(window.start, window.end), group_by=["fleet"]):
        [fleet] = group.key
        surroundings = surroundings_of(fleet)
        for detector in detectors().values():
            context = Context(
                fleet=fleet,
                now=now,
                since=now,
                limits=detector.defaults,
                memory=PassingMemory(),
                surroundings=surroundings,
            )
            for reading in detector.watch(store, window, context) if detector.watch else ():
                if reading.finding:
                    report(reading.finding)
                track_recovery(reading.key, firing=bool(reading.finding), calm=reading.calm)
    LAST_DETECTION.set(now.timestamp())
