"""Sandwatch's own events."""

from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict

from ingest.sources.decoding import check_nesting
from ingest.sources.fields import EVENT_FIELDS, field_named, is_absent, read_field
from ingest.sources.interface import BadRecord, Record, Source
from ingest.sources.times import Calendar
from sandwatch.events import MAX_EVENT_BYTES, Event

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | None
_COUNTS = [(f.name, _Count, None) for f in msgspec.structs.fields(Event) if f.type == int | None]
_Exact = msgspec.defstruct(
    "_Exact", [("time", str), *_COUNTS], bases=(Event,), kw_only=True, forbid_unknown_fields=True
)
_decode_exact = msgspec.json.Decoder(_Exact).decode


def read_exact(raw: bytes, calendar: Calendar) -> Event | None:
    """What `read` would give, in a fraction of the time; None if the record needs any leniency."""
    if len(raw) > MAX_EVENT_BYTES:
        return None
    try:
        given = asdict(_decode_exact(raw))
        if any(type(value) in (dict, list) for value in given["attributes"].values()):
            check_nesting({"attributes": given["attributes"]})
        given["time"] = calendar.read(given["time"])
    except (ValueError, msgspec.DecodeError, RecursionError, BadRecord):
        return None
    return Event(**given)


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
