"""What records would become, with nothing stored."""

import math
from itertools import islice
from typing import Any

import msgspec

from ingest.pipeline import events_of
from ingest.receipts import Report
from ingest.sources.interface import Hints
from ingest.sources.mapping import Mapping
from ingest.sources.reading import Reading
from ingest.store.rows import storable
from sandwatch.events import Event, StoredEvent
from sandwatch.redaction import Redactor
from trust.actors import SYSTEM
from trust.errors import Invalid

MAX_SAMPLE_BYTES = 128 * 1024
MAX_SAMPLES = 50


def preview(mapping: Mapping, samples: str, redactor: Redactor) -> tuple[list[StoredEvent], Report]:
    data = samples.encode(errors="replace")
    if len(data) > MAX_SAMPLE_BYTES:
        raise Invalid(f"Paste at most {MAX_SAMPLE_BYTES:,} bytes of samples.")
    reading, report = Reading(mapping, [data], Hints()), Report()
    events = list(events_of(SYSTEM, reading, report, redactor, None, islice(reading, MAX_SAMPLES)))
    report.accepted = len(events)
    if report.accepted + report.skipped + report.rejected_count == MAX_SAMPLES:
        report.notes.append(f"A preview ends after {MAX_SAMPLES} records.")
    return events, report


def as_sent(stored: StoredEvent) -> dict[str, Any]:
    """Without what the server adds, in values that strict JSON can hold."""
    event = Event(**{name: getattr(stored, name) for name in Event.__struct_fields__})
    plain: dict[str, Any] = _strict(msgspec.to_builtins(event))
    return plain


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_strict, value)]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return storable(value) if isinstance(value, str) else value
