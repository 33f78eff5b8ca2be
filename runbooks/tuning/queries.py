from collections.abc import Mapping
from dataclasses import dataclass

from ingest.detectors.interface import Detector
from ingest.detectors.registry import detectors
from runbooks.tuning.models import Preview, Rule, Setting
from runbooks.tuning.rules import detector_of
from trust.actors import Actor, Right
from trust.errors import NotFound


@dataclass(frozen=True)
class Tuned:
    detector: Detector
    limits: Mapping[str, float]
    enabled: bool = True

    @property
    def is_changed(self) -> bool:
        return self.limits != self.detector.defaults


def all_detectors() -> dict[str, Detector]:
    """The built-in ones, then people's own rules."""
    rules = map(detector_of, Rule.objects.order_by("name"))
    return detectors() | {detector.name: detector for detector in rules}


def known_detector(name: str) -> Detector:
    if detector := all_detectors().get(name):
        return detector
    raise NotFound("There is no such detector.")


def tuned_detectors(fleet: str) -> list[Tuned]:
    """As they are set for this fleet; "" gives the settings that fleets share."""
    rows = Setting.objects.filter(fleet__in=("", fleet)).order_by("fleet")
    settings = {row.detector: row for row in rows}
    return [
        Tuned(detector, detector.defaults | setting.limits, setting.enabled)
        for name, detector in all_detectors().items()
        for setting in [settings.get(name, Setting())]
    ]


def list_detectors(actor: Actor, fleet: str = "") -> list[Tuned]:
    """A rule's filter may name any tenant, so only people of every tenant see rules."""
    actor.require(Right.VIEW)
    tuned = tuned_detectors(fleet)
    return [each for each in tuned if actor.scope.covers("") or each.detector.name in detectors()]


def get_detector(actor: Actor, name: str, fleet: str = "") -> Tuned:
    for tuned in list_detectors(actor, fleet):
        if tuned.detector.name == name:
            return tuned
    raise NotFound("There is no such detector.")


def get_preview(actor: Actor, preview_id: int) -> Preview:
    actor.require(Right.VIEW, tenant="")
    if preview := Preview.objects.filter(pk=preview_id).first():
        return preview
    raise NotFound(f"There is no preview {preview_id}; they are kept for a day.")
