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
    groups = grouped(events, lambda event: context.key(name, getattr(event, name)))
    habits = {key: Habit() for key in groups} | context.memory.load(groups, Habit)
    for key, group in groups.items():
        habit = habits[key]
        if odd := [event for event in group if _note(habit, event, key, context)]:
            burst, value = len(habit.latest), getattr(odd[0], name)
            verb = "retrieved" if any(map(got_through, odd)) else "was refused"
            yield sighting(
                context,
                odd,
                key=key,
                severity="page" if burst >= context.limits["page_hits"] else "ticket",
                title=f"{name.capitalize()} {wording.short(value)} {verb} "
                f"{wording.counted(max(burst, len(odd)), 'restricted document')}, against "
                f"{habit.restricted:,} in {wording.counted(habit.retrievals, 'other retrieval')}",
                series={"type": "retrieval", name: value, "sensitivity": odd[0].sensitivity},
            )
    context.memory.save(habits, until=context.now + _MEMORY)


def _note(habit: Habit, event: StoredEvent, key: str, context: Context) -> bool:
    """Learn from the event, unless it is odd; say whether it is."""
    limits, time = context.limits, when(event)
    is_usual = habit.restricted > 0 and habit.restricted >= limits["usual_share"] * habit.retrievals
    is_unknown = context.is_learning(time) and habit.retrievals < limits["min_history"]
    if not is_restricted(event) or is_usual or is_unknown or key in context.surroundings.expected:
        habit.retrievals += 1
        habit.restricted += is_restricted(event) and got_through(event)
        return False
    if got_through(event):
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
