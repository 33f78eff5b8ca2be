"""What a detector is, and all that it is given."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from ingest.detectors.findings import Finding, Reading, Series, Span, key_of
from ingest.detectors.memory import Memory
from ingest.detectors.runner_facts import RunnerFacts
from ingest.store.interface import EventStore
from sandwatch.events import StoredEvent


@dataclass(frozen=True)
class Need:
    """Met by an event of one of these types (any, if none is named) that has all these fields."""

    types: tuple[str, ...] = ()
    # Event fields, or else attributes.
    fields: tuple[str, ...] = ()

    def __str__(self) -> str:
        events = " or ".join(f"`{name}`" for name in self.types) + " events"
        having = " and ".join(f"`{name}`" for name in self.fields)
        return f"{events} with {having}".strip() if having else events.strip()

    def is_met_by(self, event: StoredEvent) -> bool:
        return (not self.types or event.type in self.types) and all(
            getattr(event, name, event.attributes.get(name)) not in (None, "")
            for name in self.fields
        )


@dataclass(frozen=True)
class Threshold:
    name: str
    # Such as "Fewest denials in a window".
    label: str
    default: float
    minimum: float
    maximum: float


@dataclass(frozen=True)
class Deployed:
    # As in an event's `policy`.
    version: str
    time: datetime


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What people and the control plane know about a fleet, and its events do not tell."""

    # By finding key. Kept out of baselines, lest an attack teach a detector that it is normal.
    incidents: Mapping[str, Sequence[Span]] = field(default_factory=dict)
    # The keys whose last alert was resolved as expected, or as a false positive.
    expected: Collection[str] = ()
    # By finding key, when its last alert was resolved: what came before has been dealt with.
    handled_until: Mapping[str, datetime] = field(default_factory=dict)
    # By key, the series of unresolved findings, which need a reading even when they are calm.
    open_series: Mapping[str, Series] = field(default_factory=dict)
    # Denials that responders' own toggles cause are containment, not trouble.
    containment_reasons: Collection[str] = ()
    # Oldest first.
    deploys: Sequence[Deployed] = ()
    # From the fleet's bundle.
    tool_tags: Mapping[str, Collection[str]] = field(default_factory=dict)
    allowed_hosts: Sequence[str] = ()
    # None for a window in the past, since their past is not kept.
    runners: Sequence[RunnerFacts] | None = None

    def incidents_under(self, key: str) -> list[Span]:
        """Of this key, and of the keys that narrow it."""
        return [
            span
            for each, spans in self.incidents.items()
            if each == key or each.startswith(f"{key}:")
            for span in spans
        ]


@dataclass(frozen=True, kw_only=True)
class Context:
    """One detector's view of one fleet."""

    detector: "Detector"
    fleet: str
    # The server's clock, or the replay's.
    now: datetime
    # In event time, since when the detector's needs have been met.
    since: datetime
    # Each threshold's value, by name.
    limits: Mapping[str, float]
    memory: Memory
    surroundings: Surroundings = field(default_factory=Surroundings)
    # The oldest event that has arrived late since the detector last learnt.
    changed_since: datetime | None = None

    def key(self, *parts: str) -> str:
        return key_of(self.detector.name, self.fleet, *parts)

    def is_learning(self, time: datetime) -> bool:
        return time - self.since < self.detector.learning

    def finding(self, *, series: Series, **rest: Any) -> Finding:
        return Finding(
            signal=self.detector.signal,
            detector=self.detector.name,
            fleet=self.fleet,
            series={**series, "fleet": self.fleet},
            **rest,
        )


@dataclass(frozen=True, kw_only=True)
class Detector:
    """It measures windows, follows single events, or both."""

    name: str
    signal: str
    # For people: a few words, and a sentence on what it fires on.
    label: str
    summary: str
    # Until a fleet's events meet it, the detector is blind there.
    need: Need
    # For so long after `since`, only its fixed limits apply.
    learning: timedelta = timedelta()
    thresholds: Sequence[Threshold] = ()
    # Judges one window. It saves nothing, as windows come again and, when late, out of order.
    watch: Callable[[EventStore, Span, Context], Iterable[Reading]] | None = None
    # Brings baselines up to `now`, however long ago it last ran. Called every five minutes.
    learn: Callable[[EventStore, Context], None] | None = None
    # Sees each of the fleet's events once: in time order within a call, but not across calls.
    follow: Callable[[Sequence[StoredEvent], Context], Iterable[Finding]] | None = None

    @property
    def defaults(self) -> dict[str, float]:
        return {threshold.name: threshold.default for threshold in self.thresholds}
