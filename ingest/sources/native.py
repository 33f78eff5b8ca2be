"""Sandwatch's own events."""

from collections.abc import Iterator
from typing import Any

from ingest.sources.decoding import decode_record
from ingest.sources.fields import EVENT_FIELDS, is_absent, read_field
from ingest.sources.interface import BadRecord, Hints, Outcome, Parsed, attempt
from ingest.sources.splitting import split_records
from sandwatch.events import Event


def read(data: bytes, hints: Hints) -> Iterator[Outcome]:
    return (attempt(_read_event, raw) for raw in split_records(data))


def _read_event(raw: bytes) -> Parsed:
    record = decode_record(raw)
    fields: dict[str, Any] = {}
    unknown: dict[str, Any] = {}
    for key, value in record.items():
        name = key
        if name not in EVENT_FIELDS:
            name = key.strip().lower()
            if name not in EVENT_FIELDS or name in record or name in fields:
                unknown[key] = value
                continue
        if not is_absent(value):
            fields[name] = read_field(name, value)
    for name in ("time", "type"):
        if name not in fields:
            raise BadRecord(f"`{name}` is missing.")
    event = Event(**fields)
    for key, value in unknown.items():
        while key in event.attributes:
            key += "_"
        event.attributes[key] = value
    return Parsed(event, raw)
