"""Gathers what a fleet's detectors need to know besides its events."""

from fleet.toggles.queries import containment_reasons
from ingest.detectors.interface import Surroundings
from runbooks.alerts.queries import past_findings
from trust.scope import EVERYTHING


def surroundings_of(fleet: str) -> Surroundings:
    past = past_findings(fleet)
    return Surroundings(
        incidents=past.incidents,
        handled_until=past.handled_until,
        open_keys=past.open_keys,
        containment_reasons=containment_reasons(EVERYTHING, fleet, past.since),
    )
