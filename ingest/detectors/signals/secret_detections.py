"""A spike in events from which something had to be taken out."""

from ingest.detectors.interface import Detector, Need
from ingest.detectors.volumes import LEARNING, Volume
from ingest.store.outcomes import Outcome

_VOLUME = Volume(
    series={"redaction": [Outcome.RUNNER.value, Outcome.SERVER.value, Outcome.MISSED.value]},
    words="events held secrets",
    minimum=30,
    fixed_limit=200,
)

DETECTOR = Detector(
    name="secret_detections",
    signal="secret_leak",
    label="Secret detections",
    summary="More events hold secrets than on any ordinary day.",
    need=Need(),
    learning=LEARNING,
    thresholds=_VOLUME.thresholds,
    watch=_VOLUME.watch,
    learn=_VOLUME.learn,
)
