"""Turns loosely typed values into an event's fields."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, get_args

import msgspec

from ingest.sources.decoding import decode_object
from ingest.sources.interface import BadRecord
from ingest.sources.times import TIME_FORMS, Calendar, NotATime, read_time
from sandwatch.events import Decision, Event, EventType, Redaction

_SEPARATORS = re.compile(r"[\s_-]")
_TYPES: dict[str, str] = {_SEPARATORS.sub("", name): name for name in get_args(EventType)}
_DECISIONS: dict[str, Decision] = {
    "allow": "allow",
    "allowed": "allow",
    "deny": "deny",
    "denied": "deny",
    "block": "deny",
    "blocked": "deny",
}
_BLANKS: tuple[Any, ...] = (None, "", "-", "<NA>", [], {})
# 1.000 could be one or a thousand, and is neither.
_WHOLE = re.compile(
    r"\+?([0-9]{1,19}|[1-9][0-9]{0,2}(?:[, '\u2019\u00a0\u202f][0-9]{3}){1,6}"
    r"|[1-9][0-9]{0,2}(?:\.[0-9]{3}){2,6})(?:[.,](?:00?|0000+))?"
)
_EXPONENT = re.compile(r"[0-9](?:[.,][0-9]{1,20})?[eE]\+?[0-9]{1,2}")


def field_named(key: str) -> str | None:
    """The event's field that a key or a column's heading means, however it is spelled."""
    return _field_named(key) if len(key) < 64 else None


def read_field(name: str, value: Any, calendar: Calendar | None = None) -> Any:
    try:
        return calendar.read(value) if calendar and name == "time" else _READERS[name](value)
    except NotATime as error:
        raise BadRecord(f"`time` {error}.") from None
    except BadRecord as error:
        raise BadRecord(f"`{name}` must be {error}.") from None


def fitting(name: str, value: Any) -> Any:
    """The value as that field, or None: for values that may only share a field's name."""
    try:
        return None if is_absent(value) else _READERS[name](value)
    except BadRecord:
        return None


def is_absent(value: Any) -> bool:
    return value is None or value == "" or (type(value) is float and math.isnan(value))


def implied_type(fields: Mapping[str, Any]) -> EventType:
    """For formats that do not say what kind of thing happened."""
    return "tool_call" if "tool" in fields else "egress" if "destination" in fields else "other"


def event_of(
    kind: EventType, time: datetime, attributes: Mapping[str, Any], **fields: Any
) -> Event:
    """Leaves out what an emitter left empty, or filled with something of the wrong kind."""
    return Event(
        type=kind,
        time=time,
        attributes={key: value for key, value in attributes.items() if value not in _BLANKS},
        **{
            name: fitted
            for name, value in fields.items()
            if value not in _BLANKS and (fitted := fitting(name, value)) is not None
        },
    )


@lru_cache(maxsize=1024)
def _field_named(key: str) -> str | None:
    return _SPELLINGS.get(_SEPARATORS.sub("", key).lower())


def _text(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) is int:
        return str(value)
    raise BadRecord("a string")


def _count(value: Any) -> int:
    if type(value) is str and (whole := _WHOLE.fullmatch(value.strip())):
        value = int(re.sub("[^0-9]", "", whole[1]))
    elif type(value) is str and _EXPONENT.fullmatch(value.strip()):
        value = float(value.replace(",", "."))
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is int and 0 <= value < 2**63:
        return value
    raise BadRecord("a whole number from 0 to 2^63 - 1")


def _time(value: Any) -> datetime:
    if time := read_time(value):
        return time
    raise BadRecord(TIME_FORMS)


def _type(value: Any) -> str:
    if type(value) is str and (name := _TYPES.get(_SEPARATORS.sub("", value).lower())):
        return name
    raise BadRecord(f"one of {', '.join(_TYPES.values())}")


def _decision(value: Any) -> Decision:
    if type(value) is str and (decision := _DECISIONS.get(value.strip().lower())):
        return decision
    raise BadRecord("allow or deny, or be left out")


def _attributes(value: Any) -> dict[str, Any]:
    if type(value := _from_cell(value)) is dict:
        return value
    raise BadRecord("an object")


def _from_cell(value: Any) -> Any:
    """In CSV, a structure comes as its JSON."""
    if type(value) is not str:
        return value
    try:
        return decode_object(b'{"cell":%b}' % value.encode(errors="replace"))["cell"]
    except BadRecord:
        return value


def _redactions(value: Any) -> list[Redaction]:
    try:
        return msgspec.convert(_from_cell(value), list[Redaction])
    except (msgspec.ValidationError, ValueError):
        raise BadRecord(
            "a list of objects with `kind`, `fingerprint`, `field`, `locator`"
        ) from None


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(Event.__struct_fields__, _text),
    **dict.fromkeys(("seq", "revision", "bytes_out", "bytes_in"), _count),
    "time": _time,
    "type": _type,
    "decision": _decision,
    "attributes": _attributes,
    "redactions": _redactions,
}
EVENT_FIELDS = frozenset(_READERS)
# What a foreign format's own names may be mapped onto.
PLAIN_FIELDS = EVENT_FIELDS - {"attributes", "redactions"}
_SPELLINGS = {name.replace("_", ""): name for name in EVENT_FIELDS} | dict.fromkeys(
    ("timestamp", "@timestamp", "datetime"), "time"
)
