"""Sandwatch's own events."""

from typing import Any

from ingest.sources.decoding import check_nesting
from ingest.sources.fields import EVENT_FIELDS, field_named, is_absent, read_field
from ingest.sources.interface import BadRecord, Record, Source
from sandwatch.events import Event


def knows(content: Any) -> bool:
    return isinstance(content, dict) and (
        ("time" in content and "type" in content)
        or {"time", "type"} <= set(map(field_named, content))
    )


def read(record: Record) -> Event:
    given = record.fields
    fields: dict[str, Any] = {}
    unknown: dict[str, Any] = {}
    for key, value in given.items():
        name = key if key in EVENT_FIELDS else field_named(key)
        if name is None or (name != key and (name in given or name in fields)):
            unknown[key] = value
        elif not is_absent(value):
            fields[name] = read_field(name, value, record.context.calendar)
    for name in ("time", "type"):
        if name not in fields:
            raise BadRecord(f"`{name}` is missing.")
    event = Event(**fields)
    if event.attributes and event.attributes is not given.get("attributes"):
        check_nesting({"attributes": event.attributes})
    for key, value in unknown.items():
        while key in event.attributes:
            key += "_"
        event.attributes[key] = value
    return event


SOURCE = Source(knows, read)
