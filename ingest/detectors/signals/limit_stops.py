"""A spike in calls that ran into a limit on time, memory, disk or processes."""

from ingest.detectors.interface import Detector, Need
from ingest.detectors.volumes import LEARNING, Volume

_VOLUME = Volume(
    series={"type": "resource_limit"},
    words="calls stopped at a limit",
    minimum=20,
    fixed_limit=50,
)

DETECTOR = Detector(
    name="limit_stops",
    signal="resource_limit",
    label="Limit stops",
    summary="More calls are stopped at a resource limit than on any ordinary day.",
    need=Need(types=("resource_limit",)),
    learning=LEARNING,
    thresholds=_VOLUME.thresholds,
    watch=_VOLUME.watch,
    learn=_VOLUME.learn,
)
