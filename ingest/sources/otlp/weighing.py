"""Counts a protobuf message's parts without building them: two bytes can stand for two hundred."""

from contextlib import suppress
from typing import Any

from ingest.sources.decoding import most_parts
from trust.errors import TooLarge

# By wire type.
_FIXED_BYTES = {1: 8, 5: 4}
_VARINT, _DELIMITED, _GROUP_START, _GROUP_END = 0, 2, 3, 4


def check_parts(data: bytes, descriptor: Any) -> None:
    """Damage is left for the parser to name."""
    most = room = most_parts(len(data))
    unread = [(0, len(data), descriptor)] if len(data) > 2 * most else []
    while unread:
        at, end, shape = unread.pop()
        with suppress(IndexError, KeyError):
            while at < end:
                tag, at = _varint(data, at)
                if (kind := tag & 7) == _DELIMITED:
                    size, at = _varint(data, at)
                    field = shape.fields_by_number.get(tag >> 3)
                    if field and field.message_type:
                        if (room := room - 1) < 0:
                            raise TooLarge(f"An OTLP message has over {most:,} parts; send fewer.")
                        if size:
                            unread.append((at, min(at + size, end), field.message_type))
                    at += size
                elif kind == _VARINT:
                    at = _varint(data, at)[1]
                elif kind not in (_GROUP_START, _GROUP_END):
                    at += _FIXED_BYTES[kind]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    if (value := data[at]) < 0x80:
        return value, at + 1
    value = 0
    for place in range(10):
        value |= (data[at + place] & 0x7F) << 7 * place
        if data[at + place] < 0x80:
            return value, at + place + 1
    raise IndexError
