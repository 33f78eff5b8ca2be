"""A spike in bytes sent, by events of any type that name a destination."""

from ingest.detectors.interface import Detector, Need
from ingest.detectors.volumes import LEARNING, Volume

_VOLUME = Volume(
    series={"not.destination": "", "not.decision": "deny"},
    candidates=[("destination",)],
    words="sent out",
    measure="bytes_out",
    minimum=20e6,
    fixed_limit=500e6,
)

DETECTOR = Detector(
    name="egress_bytes",
    signal="egress",
    label="Bytes sent",
    summary="More bytes leave than on any ordinary day.",
    need=Need(fields=("destination", "bytes_out")),
    learning=LEARNING,
    thresholds=_VOLUME.thresholds,
    watch=_VOLUME.watch,
    learn=_VOLUME.learn,
)
