"""A spike in requests that went out. Those that were denied are the deny rate's to find."""

from ingest.detectors.interface import Detector, Need
from ingest.detectors.volumes import LEARNING, Volume

_VOLUME = Volume(
    series={"not.destination": "", "not.decision": "deny", "not.type": "tool_result"},
    candidates=[("destination",)],
    words="outbound requests",
    minimum=300,
    fixed_limit=10_000,
)

DETECTOR = Detector(
    name="egress_requests",
    signal="egress",
    label="Outbound requests",
    summary="More requests go out than on any ordinary day.",
    need=Need(fields=("destination",)),
    learning=LEARNING,
    thresholds=_VOLUME.thresholds,
    watch=_VOLUME.watch,
    learn=_VOLUME.learn,
)
