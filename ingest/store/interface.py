"""What every engine that holds events can do, in typed queries."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, Protocol

from ingest.store.rows import new_salt
from sandwatch.events import Redaction, StoredEvent
from sandwatch.evidence.seals import Record
from trust.errors import Unavailable
from trust.scope import Scope

# The group of events that a rollup did not tell apart, because its bucket had too many values.
OVERFLOW = "(other)"


class StoreUnavailable(Unavailable):
    """A passing fault: the call may have been done in part, and is safe to repeat."""


@dataclass(frozen=True)
class Filter:
    """Events from `start` up to but not including `end`. The value "" matches an absent field."""

    start: datetime | None = None
    end: datetime | None = None
    # By event field, `redaction` (an `Outcome`) or `fingerprint`: one of these values.
    equals: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By event field: none of these values.
    excludes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Found anywhere in the event's values, in any letter case.
    text: str = ""


@dataclass(frozen=True)
class Totals:
    events: int = 0
    allowed: int = 0
    denied: int = 0
    bytes_out: int = 0
    bytes_in: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.events + other.events,
            self.allowed + other.allowed,
            self.denied + other.denied,
            self.bytes_out + other.bytes_out,
            self.bytes_in + other.bytes_in,
        )

    @property
    def decided(self) -> int:
        return self.allowed + self.denied

    @property
    def deny_rate(self) -> float | None:
        """None when nothing was decided: unknown is not zero."""
        return self.denied / self.decided if self.decided else None


@dataclass(frozen=True)
class Group:
    # One value for each field grouped by, "" where it is absent.
    key: tuple[str, ...]
    # The bucket's start, a multiple of its width since 1970; None if no buckets were asked for.
    bucket: datetime | None
    totals: Totals


def total(groups: Iterable[Group]) -> Totals:
    parts = [group.totals for group in groups]
    return Totals(
        sum(part.events for part in parts),
        sum(part.allowed for part in parts),
        sum(part.denied for part in parts),
        sum(part.bytes_out for part in parts),
        sum(part.bytes_in for part in parts),
    )


@dataclass(frozen=True)
class Page:
    events: list[StoredEvent]
    next_cursor: str | None


@dataclass(frozen=True)
class PendingBatch:
    """Events committed together, not yet folded into derived state."""

    id: str
    events: list[StoredEvent]
    # The same events, for sealing.
    records: list[Record] = field(default_factory=list, compare=False)


@dataclass(frozen=True)
class Rejected:
    """How many records of one sender were turned away in the hour that begins at `hour`."""

    hour: datetime
    sender: str
    # Set if the sender's token is for this tenant alone.
    tenant: str
    records: int


@dataclass(frozen=True)
class Revision:
    before: StoredEvent
    # At the same time and from the same sender. All else may differ, even the id.
    after: StoredEvent
    # What the register has yet to hear of.
    findings: Sequence[Redaction]
    # With the old salt, the old seal would let the text that was taken out be guessed.
    salt: str = field(default_factory=new_salt, compare=False)


@dataclass(frozen=True)
class Tally:
    """How many of a sender's records were not kept for one cause, and when the latest came."""

    time: datetime
    sender: str
    # Set if the sender's token is for this tenant alone.
    tenant: str
    source: str
    # What is `refused` is a whole request, whose records could not be counted.
    outcome: Literal["skipped", "rejected", "refused"]
    cause: str
    count: int


class EventStore(Protocol):
    """Safe to share between threads. An unknown field or a bad cursor raises `Invalid`."""

    def migrate(self) -> None:
        """Bring the tables up to date."""

    def write(self, events: Sequence[StoredEvent]) -> list[bool]:
        """Say which were new. On return each is durable, in the totals and in exactly one batch."""

    def catch_up(self, *, at_once: bool = False) -> None:
        """Do what an engine without transactions leaves for later: recover batches whose writers
        died, and recompute rollups. Call it often; it waits for work to gather unless `at_once`.
        """

    def page(
        self,
        scope: Scope,
        where: Filter,
        *,
        limit: int,
        cursor: str | None = None,
        oldest_first: bool = False,
    ) -> Page:
        """Matching events, newest first unless asked otherwise."""

    def aggregate(
        self,
        scope: Scope,
        where: Filter,
        *,
        group_by: Sequence[str] = (),
        bucket: timedelta | None = None,
    ) -> list[Group]:
        """Exact totals, from rollups wherever they can answer. Empty groups are left out."""

    def pending_batches(self, limit: int) -> list[PendingBatch]:
        """The oldest batches that have not been finished."""

    def finish_batches(self, ids: Sequence[str]) -> None:
        """Forget batches that have been folded."""

    def revise(self, revisions: Sequence[Revision]) -> list[bool]:
        """Replace events, with their rollups, and keep their findings pending; say which were.

        One that is no longer as `before` is left alone. One that takes another's identity is
        dropped as its duplicate. Raises `StoreUnavailable` while any awaits folding.
        """

    def pending_findings(self, limit: int) -> list[PendingBatch]:
        """Revised events, each with only its new findings for `redactions`."""

    def finish_findings(self, ids: Sequence[str]) -> None:
        """Forget findings that have been folded."""

    def purge(self) -> bool:
        """Wipe what revisions replaced from disk; False if that is left to the operator.

        Writers may have to wait for it.
        """

    def scan(self, scope: Scope, where: Filter) -> Iterator[Record]:
        """Every matching event, oldest first, in short reads."""

    def at(self, scope: Scope, times: Collection[int]) -> list[tuple[Record, bool]]:
        """The events of these microseconds since 1970, each with whether it awaits folding."""

    def expire_text(self, records: Sequence[Record]) -> None:
        """Drop free text and its salt, and keep its hash. One that has changed is left alone."""

    def expire_events(self, records: Sequence[Record]) -> None:
        """Delete events. Rollups go on counting them."""

    def rollup_days(self, before: datetime) -> list[tuple[str, datetime]]:
        """Each tenant and UTC day that has rollups, oldest first."""

    def expire_rollups(self, tenant: str, day: datetime, limit: int) -> int:
        """Delete at most `limit` rows of that day, and count them."""

    def release_space(self, before: datetime) -> None:
        """Give back the room of expired events, where new ones would not reuse it."""

    def rejected(self, start: datetime, end: datetime) -> list[Rejected]:
        """The rejected records of the hours that overlap the span, oldest first."""

    def add_tallies(self, tallies: Sequence[Tally]) -> None:
        """Add to what has been counted."""

    def tallies(self, scope: Scope) -> list[Tally]:
        """The sums so far, latest first."""

    def close(self) -> None: ...
