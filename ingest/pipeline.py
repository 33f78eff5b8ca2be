"""From a body or a file to redacted events: decompress, parse, check the sender, name, redact."""

import hashlib
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec.structs import asdict

from ingest.compression import decompress
from ingest.occurrences import Occurrences
from ingest.receipts import Report
from ingest.similarity import similarity_of
from ingest.sources.interface import BadRecord, Hints, Outcome, Parsed, Skipped
from ingest.sources.mapping import Mapping
from ingest.sources.reading import Reading
from sandwatch.events import EVENTS_DROPPED, MAX_REQUEST_BYTES, Event, StoredEvent
from sandwatch.redaction import Redactor
from trust.actors import DEFAULT_FLEET, Actor
from trust.errors import TooLarge

# No event is shorter than 32 bytes. A body with more records than that allows is not read on.
_MAX_RECORDS = MAX_REQUEST_BYTES // 32
# OTLP sends a resource once and means it for every record, which would be another kind of bomb.
_MAX_EXPANDED_BYTES = 4 * MAX_REQUEST_BYTES


@dataclass(frozen=True)
class Upload:
    actor: Actor
    source: str | Mapping
    body: bytes = field(repr=False)
    encoding: str = ""
    hints: Hints = field(default_factory=Hints)
    # Text can be made costly to redact, and other senders' events wait behind it.
    max_cpu_seconds: float = math.inf


def prepare(
    upload: Upload, report: Report, redactor: Redactor, id_key: bytes | None
) -> Iterator[StoredEvent]:
    """The events of a request, within a request's limits."""
    data = decompress(upload.body, upload.encoding, MAX_REQUEST_BYTES)
    reading = Reading(upload.source, [data], upload.hints)
    outcomes = _limited(reading, upload.max_cpu_seconds)
    return events_of(upload.actor, reading, report, redactor, id_key, outcomes)


def events_of(
    actor: Actor,
    reading: Reading,
    report: Report,
    redactor: Redactor,
    id_key: bytes | None,
    outcomes: Iterable[tuple[int, Outcome]] | None = None,
) -> Iterator[StoredEvent]:
    """Yield the events to keep, and note the other records on the report.

    Without `id_key`, missing ids are positions: an unkeyed hash would let secrets be guessed.
    """
    received_at, fleet = datetime.now(UTC), actor.fleet or DEFAULT_FLEET
    report.source, sender = reading.name, actor.label
    with closing(Occurrences()) as met:
        for index, (line, outcome) in enumerate(outcomes or reading):
            if isinstance(outcome, Skipped):
                report.skip(outcome.cause)
            elif isinstance(outcome, BadRecord):
                report.reject(line, index, str(outcome))
            elif objection := _claim(actor, outcome.event, reading.format):
                report.reject(line, index, objection)
            else:
                event = outcome.event
                report.span(event.time)
                _tell_senders_apart(event, met)
                redactor.redact_event(event, by="server")
                if reading.format != "native" and "/" not in event.destination:
                    event.destination = event.destination.lower()
                if not event.id and id_key:
                    # Two tokens of one name may differ in what they fill in.
                    content = f"{fleet}/{event.tenant}/".encode(errors="replace") + outcome.raw
                    digest = hashlib.blake2b(content, key=id_key, digest_size=16).hexdigest()
                    event.id = f"{digest}-{met.count(digest)}"
                event.id = event.id or f"record-{index}"
                yield StoredEvent(
                    **asdict(event),
                    received_at=received_at,
                    sender=sender,
                    fleet=fleet,
                    source=reading.name,
                    similarity=similarity_of(event.excerpt) if event.type == "input" else "",
                )
    report.notes = reading.calendar.notes()


def _limited(reading: Reading, cpu_seconds: float) -> Iterator[tuple[int, Outcome]]:
    room = _MAX_EXPANDED_BYTES
    # The CPU's clock takes a system call to read, and cannot run out before the wall's does.
    soonest, deadline = time.monotonic() + cpu_seconds, time.thread_time() + cpu_seconds
    for index, (line, outcome) in enumerate(reading):
        if index == _MAX_RECORDS:
            raise TooLarge(f"There are more than {_MAX_RECORDS:,} records.")
        if time.monotonic() > soonest and time.thread_time() > deadline:
            raise TooLarge("These records take too long to redact; send fewer at a time.")
        if isinstance(outcome, Parsed) and (room := room - len(outcome.raw)) < 0:
            raise TooLarge("The records are too large once each has its resource; send fewer.")
        yield line, outcome


def _tell_senders_apart(event: Event, met: Occurrences) -> None:
    """A download holds the events of many senders, and an id is unique only for its own."""
    if event.id and "received_at" in event.attributes and "sender" in event.attributes:
        identity, sender = f"{event.time}/{event.id}", event.attributes["sender"]
        if met.count(f"{identity}/{sender}") == 1 and met.count(identity) > 1:
            event.id = f"{event.id}/{sender}"


def _claim(actor: Actor, event: Event, source: str) -> str | None:
    """Fill in what the token implies, or say why the token cannot speak for the event."""
    if actor.kind == "runner":
        if event.runner not in ("", actor.name):
            if source == "native":
                return "`runner` names another runner than the token's; that takes a shipper token."
            # In other formats the sandbox may have written it, and must not hide its denial so.
            event.attributes["claimed_runner"] = event.runner
        event.runner = actor.name
    if (tenants := actor.scope.tenants) is not None:
        if not event.tenant and len(tenants) == 1:
            [event.tenant] = tenants
        # A full spool or a failed probe is the runner's trouble, and no one tenant's.
        is_own = event.type == "probe" or (event.type, event.reason) == ("other", EVENTS_DROPPED)
        if event.tenant not in tenants and (event.tenant or not is_own):
            return "`tenant` must be one of the tenants that the token is limited to."
    return None
