"""Findings about particular events, for the detectors that follow them one by one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from typing import Any, TypeVar

from ingest.detectors.findings import MAX_SAMPLES, Finding, Sample, Span
from ingest.detectors.interface import Context
from ingest.detectors.wording import short
from sandwatch.events import StoredEvent

Key = TypeVar("Key", bound=Hashable)

# What says who did something, and with what.
TRAITS = (
    "tenant",
    "session",
    "user",
    "role",
    "endpoint",
    "tool",
    "destination",
    "runner",
    "policy",
)
_SENSITIVE = frozenset({"restricted", "confidential", "secret"})


def when(event: StoredEvent) -> datetime:
    """Nothing happened later than it was reported."""
    return event.time if event.time <= event.received_at else event.received_at


def got_through(event: StoredEvent) -> bool:
    return event.decision != "deny"


def is_restricted(event: StoredEvent) -> bool:
    return event.sensitivity.strip().casefold() in _SENSITIVE


def grouped(
    events: Iterable[StoredEvent], by: Callable[[StoredEvent], Key]
) -> dict[Key, list[StoredEvent]]:
    groups = defaultdict(list)
    for event in events:
        groups[by(event)].append(event)
    return groups


def shared_traits(events: Sequence[StoredEvent]) -> dict[str, str]:
    values = {name: {getattr(event, name) for event in events} for name in TRAITS}
    return {name: one for name, (one, *others) in values.items() if one and not others}


def caller(events: Sequence[StoredEvent]) -> str:
    """Begins a sentence with the narrowest thing that all of them share."""
    traits = shared_traits(events)
    for name in ("session", "user", "role", "tenant", "runner"):
        if name in traits:
            return f"{name.capitalize()} {short(traits[name])}"
    return "Sandboxes"


def sighting(
    context: Context, events: Sequence[StoredEvent], *, before: Sequence[Sample] = (), **rest: Any
) -> Finding:
    """`before` are earlier events that make these what they are."""
    traits, times = shared_traits(events), [when(event) for event in events]
    defaults: dict[str, Any] = {"tenant": traits.get("tenant", ""), "count": len(events)}
    return context.finding(
        span=Span(min(times), max(times)),
        culprit=traits | rest.pop("culprit", {}),
        samples=[*before, *map(Sample.of, events)][:MAX_SAMPLES],
        adds=True,
        **defaults | rest,
    )
