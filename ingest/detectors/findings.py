"""What detectors return."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Literal

from ingest.store.interface import Filter
from sandwatch.events import StoredEvent

Severity = Literal["page", "ticket"]
# What a finding's chart draws.
Measure = Literal["deny_rate", "events", "bytes_out"]
# Selects events as the Events page's address does: by `field`, `not.field` and `q`.
Series = Mapping[str, str | Sequence[str]]

NEGATION = "not."
MAX_SAMPLES = 6
_LONGEST_KEY_PART = 64


@dataclass(frozen=True)
class Span:
    start: datetime
    end: datetime

    def overlaps(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end


@dataclass(frozen=True)
class Sample:
    """An event's identity. The event stays in the store, where rescans and expiry reach it."""

    time: datetime
    sender: str
    id: str

    @classmethod
    def of(cls, event: StoredEvent) -> "Sample":
        return cls(event.time, event.sender, event.id)


@dataclass(frozen=True, kw_only=True)
class Finding:
    signal: str
    # Empty for what no detector measures, such as an emergency.
    detector: str = ""
    # Findings with one key tell of the same trouble. It begins with the detector's name.
    key: str
    severity: Severity
    # A sentence with numbers.
    title: str
    fleet: str = ""
    # Set only if all that the finding tells is that tenant's to know.
    tenant: str = ""
    # When the trouble itself took place, in event time.
    span: Span
    # How many events are at fault.
    count: int
    # The events that were measured, and the values that explain most of the trouble.
    series: Series = field(default_factory=dict)
    culprit: Mapping[str, str] = field(default_factory=dict)
    measure: Measure = "events"
    # The normal rate, or amount in five minutes; None if it is not known.
    usual: float | None = None
    figures: Mapping[str, float | None] = field(default_factory=dict)
    # Further sentences, which would not have raised it alone.
    support: Sequence[str] = ()
    samples: Sequence[Sample] = ()
    # Its events arrived, or were looked at, after their window had passed.
    late: bool = False
    # It tells of new events, to be added to its key's count, and not of a window measured again.
    adds: bool = False


@dataclass(frozen=True)
class Reading:
    """One series in one window. With neither a finding nor calm, it could not be told."""

    key: str
    finding: Finding | None = None
    # Measurably normal right now, even if the window still holds a spike.
    calm: bool = False


def filter_of(series: Series, span: Span) -> Filter:
    listed = {name: [v] if isinstance(v, str) else list(v) for name, v in series.items()}
    [text] = listed.pop("q", [""])
    equals = {name: v for name, v in listed.items() if not name.startswith(NEGATION)}
    excludes = {name.removeprefix(NEGATION): v for name, v in listed.items() if name not in equals}
    return Filter(span.start, span.end, equals, excludes, text)


@lru_cache(maxsize=4096)
def key_of(*parts: str) -> str:
    """A sandbox chooses some parts, so none may be long or pass for two."""
    return ":".join(
        part
        if len(part) <= _LONGEST_KEY_PART and ":" not in part
        else hashlib.sha256(part.encode(errors="replace")).hexdigest()[:32]
        for part in parts
    )
