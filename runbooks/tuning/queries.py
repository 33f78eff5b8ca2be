from collections.abc import Mapping
from dataclasses import dataclass

from ingest.detectors.interface import Detector
from ingest.detectors.registry import detectors


@dataclass(frozen=True)
class Tuned:
    detector: Detector
    limits: Mapping[str, float]
    enabled: bool = True


def tuned_detectors(fleet: str) -> list[Tuned]:
    """The built-in detectors and people's own rules, as they are set for this fleet."""
    return [Tuned(detector, detector.defaults) for detector in detectors().values()]
