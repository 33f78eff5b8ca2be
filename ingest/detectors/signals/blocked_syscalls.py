"""A spike in system calls that a sandbox refused."""

from ingest.detectors.interface import Detector, Need
from ingest.detectors.volumes import LEARNING, Volume

_VOLUME = Volume(
    series={"type": "syscall", "decision": "deny"},
    words="system calls blocked",
    minimum=20,
    fixed_limit=50,
)

DETECTOR = Detector(
    name="blocked_syscalls",
    signal="resource_limit",
    label="Blocked system calls",
    summary="More system calls are blocked than on any ordinary day.",
    need=Need(types=("syscall",), fields=("decision",)),
    learning=LEARNING,
    thresholds=_VOLUME.thresholds,
    watch=_VOLUME.watch,
    learn=_VOLUME.learn,
)
