"""Restricted documents are retrieved by a role or an endpoint that does not usually do so."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from ingest.detectors import wording
from ingest.detectors.findings import Finding
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.detectors.sightings import got_through, grouped, is_restricted, sighting, when
from ingest.detectors.windows import WINDOW
from sandwatch.events import StoredEvent

_MEMORY = timedelta(days=90)


@dataclass
class Habit:
    retrievals: int = 0
    # Only hits that raised nothing, so that an attack does not become a habit.
    restricted: int = 0
    # When the latest hits that got through were made, in seconds since 1970.
    latest: list[float] = field(default_factory=list)


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    retrievals = [event for event in events if event.type == "retrieval"]
    for name in ("role", "endpoint"):
        yield from _follow(name, [event for event in retrievals if getattr(event, name)], context)


def _follow(name: str, events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    """The fleet's habit judges an event, but a tenant's finding counts only that tenant's."""
    groups = grouped(events, lambda e: context.key(name, getattr(e, name), e.tenant))
    shared = {key: context.key(name, getattr(group[0], name)) for key, group in groups.items()}
    keys = {*groups, *shared.values()}
    habits = {key: Habit() for key in keys} | context.memory.load(keys, Habit)
    for key, group in groups.items():
        own, fleet = habits[key], habits[shared[key]]
        is_expected = key in context.surroundings.expected
        if odd := [event for event in group if _note(own, fleet, event, is_expected, context)]:
            value, hits = getattr(odd[0], name), max(len(own.latest), len(odd))
            verb = "retrieved" if any(map(got_through, odd)) else "was refused"
            tenant = {"tenant": odd[0].tenant} if odd[0].tenant else {}
            yield sighting(
                context,
                odd,
                key=key,
                severity="page" if len(fleet.latest) >= context.limits["page_hits"] else "ticket",
                title=f"{name.capitalize()} {wording.short(value)} {verb} "
                f"{wording.counted(hits, 'restricted document')}, against "
                f"{own.restricted:,} in {wording.counted(own.retrievals, 'other retrieval')}",
                series={"type": "retrieval", name: value, "sensitivity": odd[0].sensitivity}
                | tenant,
            )
    context.memory.save(habits, until=context.now + _MEMORY)


def _note(
    own: Habit, fleet: Habit, event: StoredEvent, is_expected: bool, context: Context
) -> bool:
    """Learn from the event, unless it is odd; say whether it is."""
    limits, time = context.limits, when(event)
    is_usual = fleet.restricted > 0 and fleet.restricted >= limits["usual_share"] * fleet.retrievals
    is_unknown = context.is_learning(time) and fleet.retrievals < limits["min_history"]
    is_ordinary = not is_restricted(event) or is_usual or is_unknown
    if is_ordinary or is_expected:
        # What one tenant's people call expected must not blind the detector for the others.
        for habit in (own, fleet) if is_ordinary else (own,):
            habit.retrievals += 1
            habit.restricted += is_restricted(event) and got_through(event)
        return False
    for habit in (own, fleet) if got_through(event) else ():
        recent = [t for t in habit.latest if abs(time.timestamp() - t) < WINDOW.total_seconds()]
        habit.latest = [*recent, time.timestamp()][-1000:]
    return True


DETECTOR = Detector(
    name="sensitive_retrieval",
    signal="sensitive_retrieval",
    label="Sensitive retrieval",
    summary="A role or endpoint that seldom retrieves restricted documents does so.",
    need=Need(("retrieval",), ("sensitivity",)),
    learning=timedelta(hours=24),
    thresholds=[
        Threshold("usual_share", "Share of restricted hits that is a habit", 0.002, 0, 1),
        Threshold("min_history", "Retrievals that end learning early", 200, 10, 1e6),
        Threshold("page_hits", "Page at hits in five minutes", 5, 1, 1000),
    ],
    follow=follow,
)
