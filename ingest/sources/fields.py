"""Turns loosely typed values into an event's fields."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, get_args

import msgspec

from ingest.sources.interface import BadRecord
from ingest.sources.times import TIME_FORMS, read_time
from sandwatch.events import Decision, Event, EventType, Redaction

_TYPES: tuple[str, ...] = get_args(EventType)
_DECISIONS: dict[str, Decision] = {
    "allow": "allow",
    "allowed": "allow",
    "deny": "deny",
    "denied": "deny",
    "blocked": "deny",
}
_DIGITS = re.compile(r"\s*[0-9]{1,19}\s*")


def read_field(name: str, value: Any) -> Any:
    try:
        return _READERS[name](value)
    except BadRecord as error:
        raise BadRecord(f"`{name}` must be {error}.") from None


def fitting(name: str, value: Any) -> Any:
    """The value as that field, or None: for values that may only share a field's name."""
    try:
        return None if is_absent(value) else _READERS[name](value)
    except BadRecord:
        return None


def is_absent(value: Any) -> bool:
    return value is None or value == ""


def implied_type(fields: Mapping[str, Any]) -> EventType:
    """For formats that do not say what kind of thing happened."""
    return "tool_call" if "tool" in fields else "egress" if "destination" in fields else "other"


def _text(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) is int:
        return str(value)
    raise BadRecord("a string")


def _count(value: Any) -> int:
    if (type(value) is str and _DIGITS.fullmatch(value)) or (
        type(value) is float and value.is_integer()
    ):
        value = int(value)
    if type(value) is int and 0 <= value < 2**63:
        return value
    raise BadRecord("a whole number from 0 to 2^63 - 1")


def _time(value: Any) -> datetime:
    if time := read_time(value):
        return time
    raise BadRecord(TIME_FORMS)


def _type(value: Any) -> str:
    if type(value) is str and (name := value.strip().lower()) in _TYPES:
        return name
    raise BadRecord(f"one of {', '.join(_TYPES)}")


def _decision(value: Any) -> Decision:
    if type(value) is str and (decision := _DECISIONS.get(value.strip().lower())):
        return decision
    raise BadRecord("allow or deny, or be left out")


def _attributes(value: Any) -> dict[str, Any]:
    if type(value) is dict:
        return value
    raise BadRecord("an object")


def _redactions(value: Any) -> list[Redaction]:
    try:
        return msgspec.convert(value, list[Redaction])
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
