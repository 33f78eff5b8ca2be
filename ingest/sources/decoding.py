"""Decodes one JSON record within the limits, and says what is wrong without quoting it."""

import json
import re
from typing import Any

import msgspec

from ingest.sources.interface import NOT_AN_OBJECT, BadRecord, Record
from sandwatch.events import MAX_EVENT_BYTES, MAX_NESTING, MAX_REQUEST_BYTES

_TOO_DEEP = f"The record is nested more than {MAX_NESTING} deep."
_MAX_DIGITS = 4000
_HUMP = re.compile("(?<=[a-z])[A-Z](?=[a-z])")


def check_limits(record: Record) -> None:
    check_size(raw := record.raw)
    if raw.count(b"{") + raw.count(b"[") > MAX_NESTING and isinstance(record.content, dict):
        check_nesting(record.content)


def most_parts(size: int) -> int:
    """How many lists and objects so many bytes may hold. Decoded, each takes 60 to 250 bytes."""
    return max(size, MAX_REQUEST_BYTES) // 16


def decode_object(raw: bytes) -> dict[str, Any]:
    if len(raw) > MAX_EVENT_BYTES and raw.count(b"{") + raw.count(b"[") > most_parts(len(raw)):
        raise BadRecord("The record holds too many lists and objects.")
    try:
        value = _decode(raw)
    except UnicodeDecodeError:
        raise BadRecord("The record is not valid UTF-8.") from None
    except RecursionError:
        raise BadRecord(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise BadRecord(f"The record is not valid JSON, at character {error.pos + 1}.") from None
    if not isinstance(value, dict):
        raise BadRecord(NOT_AN_OBJECT)
    return value


def check_size(raw: bytes) -> None:
    if len(raw) > MAX_EVENT_BYTES:
        raise BadRecord(f"The record is larger than {MAX_EVENT_BYTES:,} bytes.")


def check_nesting(record: dict[str, Any]) -> None:
    level: list[Any] = [record]
    for _ in range(MAX_NESTING):
        members = (m for node in level for m in (node.values() if type(node) is dict else node))
        if not (level := [member for member in members if isinstance(member, dict | list)]):
            return
    raise BadRecord(_TOO_DEEP)


def dig(value: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def snake_case(key: str) -> str:
    """`podName` as `pod_name`. Keys such as `IP` and `Type` stay as they are."""
    return key if key.islower() else _HUMP.sub(lambda hump: f"_{hump[0].lower()}", key)


def _decode(raw: bytes) -> Any:
    try:
        return msgspec.json.decode(raw)
    except msgspec.DecodeError:
        # Slower, but takes what real encoders write: NaN, lone surrogates, endless numbers.
        return json.loads(raw.decode(), strict=False, parse_int=_integer)


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= _MAX_DIGITS else digits
