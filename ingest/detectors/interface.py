"""What a detector is, and all that it is given."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ingest.detectors.findings import Finding, Reading, Span
from ingest.detectors.memory import Memory
from ingest.detectors.runner_facts import RunnerFacts
from ingest.store.interface import EventStore
from sandwatch.events import StoredEvent


@dataclass(frozen=True)
class Need:
    """Met once events of one of these types (any, if none is named) carry all of these fields."""

    types: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()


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
    # By finding key, when its last alert was resolved: what came before has been dealt with.
    handled_until: Mapping[str, datetime] = field(default_factory=dict)
    # The keys of unresolved findings, which need a reading even when they are calm.
    open_keys: Collection[str] = ()
    # Denials that responders' own toggles cause are containment, not trouble.
    containment_reasons: Collection[str] = ()
    # Oldest first.
    deploys: Sequence[Deployed] = ()
    # From the fleet's bundle.
    tool_tags: Mapping[str, Collection[str]] = field(default_factory=dict)
    allowed_hosts: Sequence[str] = ()
    # None in a replay, since their past is not kept.
    runners: Sequence[RunnerFacts] | None = None


@dataclass(frozen=True, kw_only=True)
class Context:
    """One detector's view of one fleet."""

    fleet: str
    # The server's clock, or the replay's.
    now: datetime
    # In event time, since when the detector's needs have been met.
    since: datetime
    # Each threshold's value, by name.
    limits: Mapping[str, float]
    memory: Memory
    surroundings: Surroundings = field(default_factory=Surroundings)


@dataclass(frozen=True, kw_only=True)
class Detector:
    """It measures windows, follows single events, or both."""

    name: str
    signal: str
    # For people: a few words, and a sentence on what it fires on.
    label: str
    summary: str
    # Without all of these it is blind, and is not run.
    needs: Sequence[Need]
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
