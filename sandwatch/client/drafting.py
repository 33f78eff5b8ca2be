"""Makes a valid event of whatever the host passes. What fits no field goes to `attributes`."""

import math
from collections.abc import Mapping
from datetime import UTC, date, datetime
from enum import Enum
from typing import Any

import msgspec

from sandwatch.events import MAX_EVENT_BYTES, MAX_NESTING, Event

MAX_VALUES = 10_000
TOO_DEEP = "[too deep or too much]"

_TYPES = {
    field.name: field.type
    for field in msgspec.structs.fields(Event)
    if field.name not in ("time", "attributes", "redactions")
}


def draft_event(fields: Mapping[str, object]) -> Event:
    """The event shares nothing with `fields`, so redacting it leaves the host's data alone."""
    event = Event(time=datetime.now(UTC), type="other")
    extra: dict[object, object] = {}
    for name, value in fields.items():
        if value is None:
            continue
        if name == "attributes" and isinstance(value, Mapping):
            extra.update(value)
            continue
        try:
            setattr(event, name, _field(name, value))
        except (KeyError, ValueError, OverflowError, OSError, msgspec.ValidationError):
            extra[name] = value
    event.attributes = _Copier().copy(extra, ())
    return event


def as_text(value: object) -> str:
    if value is None:
        return ""
    try:
        if isinstance(value, Enum):
            value = value.value
        if isinstance(value, bytes | bytearray):
            value = value[:MAX_EVENT_BYTES].decode(errors="replace")
        text = value.isoformat() if isinstance(value, date) else str(value)
    except Exception:
        text = f"[{type(value).__name__}]"
    # A lone surrogate cannot be encoded.
    return text[:MAX_EVENT_BYTES].encode(errors="replace").decode()


def _field(name: str, value: object) -> object:
    if name == "time":
        # A time without a zone is local, as `datetime.now()` gives it.
        return msgspec.convert(value, datetime, strict=False).astimezone(UTC)
    if _TYPES[name] is str:
        return as_text(value)
    if name.startswith("bytes_") and "." in (text := as_text(value)):
        return math.ceil(float(text))  # In `attributes`, a throttle would count it as nothing.
    return msgspec.convert(_Copier().copy(value, ()), _TYPES[name], strict=False)


class _Copier:
    def __init__(self) -> None:
        self._room = MAX_VALUES

    def copy(self, value: object, ancestors: tuple[int, ...]) -> Any:
        self._room -= 1
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int) and abs(value) < 2**63:
            return int(value)
        if isinstance(value, float) and math.isfinite(value):
            return float(value)
        if not isinstance(value, Mapping | list | tuple | set | frozenset):
            return as_text(value)
        # The event itself is one level.
        too_deep = id(value) in ancestors or len(ancestors) >= MAX_NESTING - 2
        if too_deep or len(value) > self._room:
            return TOO_DEEP
        ancestors += (id(value),)
        if isinstance(value, Mapping):
            return {as_text(key): self.copy(item, ancestors) for key, item in list(value.items())}
        return [self.copy(item, ancestors) for item in list(value)]
