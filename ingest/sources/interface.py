"""What a source is: a way to know its records, and a function from one of them to an outcome."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar

from ingest.sources.times import Calendar, DateOrder, NotATime
from sandwatch.events import Event

Params = ParamSpec("Params")
Result = TypeVar("Result")
Signal = Literal["logs", "traces"]

NOT_AN_OBJECT = "The record is not a JSON object."
# Where Fluent Bit, Logstash and Vector put the time, which they may have taken out of the record.
_SHIPPER_TIMES = ("date", "@timestamp", "timestamp", "time")


class BadRecord(Exception):
    """Says why a record is rejected, in words that quote nothing of it."""


class Skipped(NamedTuple):
    """A record that carries nothing for us. The cause quotes nothing of it."""

    cause: str


class Parsed(NamedTuple):
    event: Event
    # The same whenever the record is resent. A missing id is made from it.
    raw: bytes


Outcome = Parsed | Skipped | BadRecord


@dataclass(frozen=True)
class Hints:
    """What is known beside the body. A file has no content type and no route."""

    content_type: str = ""
    otlp_signal: Signal | None = None
    opa_deny_rules: Sequence[str] = ()
    timezone: str = ""
    dates: DateOrder | None = None


@dataclass
class Context:
    """What the records of one file or request share."""

    hints: Hints
    calendar: Calendar
    last_time: datetime | None = None


@dataclass(slots=True)
class Record:
    """A JSON object or a line of text, as its emitter wrote it."""

    content: dict[str, Any] | str
    # With its wrapping, which tells apart the same line from two hosts or two moments.
    raw: bytes
    context: Context
    # What shippers and container runtimes put around it.
    envelope: dict[str, Any] = field(default_factory=dict)

    @property
    def fields(self) -> dict[str, Any]:
        if isinstance(self.content, str):
            raise BadRecord(NOT_AN_OBJECT)
        return self.content

    def time(self, *candidates: Any) -> datetime:
        """The first that is given, or else the shipper's."""
        if (time := self.time_if_any(*candidates)) is None:
            raise BadRecord("The record has no time.")
        return time

    def time_if_any(self, *candidates: Any) -> datetime | None:
        holders = (
            [self.content, self.envelope] if isinstance(self.content, dict) else [self.envelope]
        )
        stamps = (holder.get(name) for holder in holders for name in _SHIPPER_TIMES)
        for values in (candidates, stamps):
            for value in values:
                if value not in (None, "", "-"):
                    try:
                        return self.context.calendar.read(value)
                    except NotATime as error:
                        raise BadRecord(f"The record's time {error}.") from None
        return None


class Entry(NamedTuple):
    """An outcome, with the line on which its record starts, and the record if there is one."""

    line: int
    record: Record | None
    outcome: Outcome


@dataclass(frozen=True)
class Source:
    # Whether an object or a line is this emitter's. It is not then searched for a record within.
    knows: Callable[[Any], bool]
    # An iterator is for a record that holds many.
    read: Callable[[Record], Event | Skipped | Iterator[Outcome]]
    writes_text: bool = False
    # For a format in which a later record can change what an earlier one means.
    revise: Callable[[Iterator[Entry]], Iterator[Entry]] | None = None


def attempt(
    read: Callable[Params, Result], /, *args: Params.args, **kwargs: Params.kwargs
) -> Result | BadRecord:
    """Read one record, so that nothing in it can stop the rest."""
    try:
        return read(*args, **kwargs)
    except BadRecord as error:
        return error
    except Exception:
        # The exception's own message may quote the record.
        return BadRecord("The record does not have the structure of this source's records.")
