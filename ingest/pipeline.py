"""From a body to redacted events: decompress, parse, check the sender, name, redact."""

import hashlib
import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec.structs import asdict

from ingest.compression import decompress
from ingest.receipts import Receipt
from ingest.similarity import similarity_of
from ingest.sources.interface import BadRecord, Hints, Parsed
from ingest.sources.registry import source_named
from sandwatch.events import EVENTS_DROPPED, MAX_REQUEST_BYTES, Event, StoredEvent
from sandwatch.redaction import Redactor
from trust.actors import DEFAULT_FLEET, Actor
from trust.errors import TooLarge

MAX_FILE_BYTES = 1024**3
# No event is shorter. A body with more records than could be events is not read to its end.
_MIN_EVENT_BYTES = 32
# OTLP sends a resource once and means it for every record, which would be another kind of bomb.
_MAX_EXPANSION = 4


@dataclass(frozen=True)
class Upload:
    actor: Actor
    source: str
    body: bytes = field(repr=False)
    encoding: str = ""
    hints: Hints = field(default_factory=Hints)
    max_bytes: int = MAX_REQUEST_BYTES
    # Text can be made costly to redact, and other senders' events wait behind it.
    max_cpu_seconds: float = math.inf


def prepare(
    upload: Upload, receipt: Receipt, redactor: Redactor, id_key: bytes | None
) -> Iterator[StoredEvent]:
    """Yield the events to keep, and note the other records on the receipt.

    Without `id_key`, missing ids are positions: an unkeyed hash would let secrets be guessed.
    """
    actor, read = upload.actor, source_named(upload.source)
    data = decompress(upload.body, upload.encoding, upload.max_bytes)
    max_records = upload.max_bytes // _MIN_EVENT_BYTES
    occurrences: Counter[str] = Counter()
    received_at, fleet = datetime.now(UTC), actor.fleet or DEFAULT_FLEET
    room = _MAX_EXPANSION * upload.max_bytes
    deadline = time.thread_time() + upload.max_cpu_seconds
    for index, outcome in enumerate(read(data, upload.hints)):
        if index == max_records:
            raise TooLarge(f"There are more than {max_records:,} records.")
        if time.thread_time() > deadline:
            raise TooLarge("These records take too long to redact; send fewer at a time.")
        if isinstance(outcome, Parsed) and (room := room - len(outcome.raw)) < 0:
            raise TooLarge("The records are too large once each has its resource; send fewer.")
        if outcome is None:
            receipt.skipped += 1
        elif isinstance(outcome, BadRecord):
            receipt.reject(index, str(outcome))
        elif objection := _claim(actor, outcome.event, upload.source):
            receipt.reject(index, objection)
        else:
            event = outcome.event
            redactor.redact_event(event, by="server")
            if not event.id and id_key:
                # Two tokens of one name may differ in what they fill in.
                content = f"{fleet}/{event.tenant}/".encode(errors="replace") + outcome.raw
                digest = hashlib.blake2b(content, key=id_key, digest_size=16).hexdigest()
                occurrences[digest] += 1
                event.id = f"{digest}-{occurrences[digest]}"
            event.id = event.id or f"record-{index}"
            yield StoredEvent(
                **asdict(event),
                received_at=received_at,
                sender=actor.label,
                fleet=fleet,
                source=upload.source,
                similarity=similarity_of(event.excerpt) if event.type == "input" else "",
            )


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
        # A full spool is the runner's trouble, and no one tenant's.
        is_drop_report = (event.type, event.reason, event.tenant) == ("other", EVENTS_DROPPED, "")
        if event.tenant not in tenants and not is_drop_report:
            return "`tenant` must be one of the tenants that the token is limited to."
    return None
