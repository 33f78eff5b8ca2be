"""The register. Its evidence is drawn from what the actor may see."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial

from django.utils import timezone

from evidence.controls import from_events, from_people
from evidence.controls.boundaries import BOUNDARIES, Boundary
from evidence.controls.models import ControlTerms
from evidence.controls.proof import Evidence
from fleet.states.models import Mode
from fleet.states.queries import list_fleets
from ingest.detectors.findings import Span
from trust.actors import Actor, Right
from trust.people.models import User

WORDED = ("gate", "rollback", "exception_path")
_SOURCES: dict[str, Callable[[Actor, Span], Evidence]] = {
    **{key: partial(from_events.stops, rule=rule) for key, rule in from_events.STOPS.items()},
    "tenant_separation": from_events.crossings,
    "approvals": from_people.approvals,
    "break_glass": from_people.break_glass,
}
# Only a fleet that enforces a bundle has these.
_DECIDED_BY_BUNDLE = ("network", "tool_scopes")


@dataclass(frozen=True, kw_only=True)
class Control:
    key: str
    label: str
    # Empty if it has none, or if its owner's account is disabled.
    owner: str
    gate: str
    rollback: str
    exception_path: str
    evidence_days: int
    evidence: Evidence
    # The fleets in which the gate is open at present.
    not_enforced_in: list[str]


def list_controls(actor: Actor, *, at: datetime | None = None) -> list[Control]:
    """With the evidence that there was `at` that time, or now."""
    actor.require(Right.VIEW)
    end = at or timezone.now()
    terms = ControlTerms.objects.in_bulk()
    gone = set(User.objects.filter(is_active=False).values_list("name", flat=True))
    lax = [f.name for f in list_fleets(actor) if f.mode == Mode.OBSERVE or f.version_id is None]
    probes = cache(partial(from_events.recent_probes, actor))

    def control(boundary: Boundary) -> Control:
        own = terms.get(boundary.key, ControlTerms())
        days = own.evidence_days or boundary.evidence_days
        span = Span(end - timedelta(days=days), end)
        evidence = _SOURCES[boundary.key](actor, span)
        if boundary.probes:
            results = [probe for probe in probes(span) if probe.name in boundary.probes]
            evidence = from_events.with_probes(evidence, results, span)
        return Control(
            key=boundary.key,
            label=boundary.label,
            owner="" if own.owner in gone else own.owner,
            evidence_days=days,
            evidence=evidence,
            not_enforced_in=lax if boundary.key in _DECIDED_BY_BUNDLE else [],
            **{name: getattr(own, name) or getattr(boundary, name) for name in WORDED},
        )

    return [control(boundary) for boundary in BOUNDARIES]
