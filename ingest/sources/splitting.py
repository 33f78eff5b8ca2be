"""Finds the records in JSON lines, arrays, and pretty-printed or concatenated objects.

Nothing is decoded here, so that one broken record costs only itself.
"""

import codecs
import re
from collections.abc import Generator, Iterator

import msgspec

_STRING = rb'"(?:[^"\\\n]++|\\.)*+"?'
_IN_ARRAY = re.compile(_STRING + rb"|[\[\]{},]")
# An object that starts a line is the next record, which bounds the harm of a truncated one.
_IN_OBJECT = re.compile(_STRING + rb"|[\[\]{}]|\n(?=\{)")
_LINE = re.compile(rb"[^\s,][^\r\n]*")
_START = re.compile(rb"[^\s,]")
_ARRAY_OF_OBJECTS = re.compile(rb"\[\s*[{\]]")
# Past this, a list of all elements at once could take far more memory than the body.
_MAX_COMMAS = 1_000_000

_one = msgspec.json.Decoder(msgspec.Raw)
_many = msgspec.json.Decoder(list[msgspec.Raw])
_NOT_JSON = (msgspec.DecodeError, ValueError, RecursionError)


def as_utf8(data: bytes) -> bytes:
    """Undo what Windows programs do to text."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def split_records(data: bytes) -> Iterator[bytes]:
    data = as_utf8(data).strip()
    if data.startswith(b"[") and (data.endswith(b"]") or _ARRAY_OF_OBJECTS.match(data)):
        end = yield from _elements(data)
        yield from _sequence(data, end)
    elif _is_one_value(data):
        yield data
    else:
        yield from _sequence(data, 0)


def _is_one_value(data: bytes) -> bool:
    try:
        _one.decode(data)
    except _NOT_JSON:
        return False
    return True


def _elements(data: bytes) -> Generator[bytes, None, int]:
    """Yield the elements of the array that `data` starts with, and return where they end."""
    if data.count(b",") <= _MAX_COMMAS:
        try:
            elements = _many.decode(data)
        except _NOT_JSON:
            pass
        else:
            yield from map(bytes, elements)
            return len(data)
    depth, start = 1, 1
    for token in _IN_ARRAY.finditer(data, 1):
        char = data[token.start()]
        depth += (char in b"[{") - (char in b"]}")
        if depth == 0 or (depth == 1 and char in b","):
            if element := data[start : token.start()].strip():
                yield element
            start = token.end()
            if depth == 0:
                return start
    yield from _sequence(data, start)
    if not data[start:].strip() or _is_one_value(data[start:]):
        yield b"["  # Cut off between two records, which must not pass unnoticed.
    return len(data)


def _sequence(data: bytes, position: int) -> Iterator[bytes]:
    whole_lines = True
    while found := _START.search(data, position):
        start = found.start()
        # The rest of a line of concatenated objects is not tried again after each of them.
        whole_lines = whole_lines or b"\n" in data[position:start]
        is_object = data.startswith(b"{", start)
        line = _LINE.match(data, start) if whole_lines or not is_object else None
        if line and (not is_object or _is_one_value(line[0])):
            position = line.end()
        else:
            position, whole_lines = _object_end(data, start), False
        yield data[start:position].strip()


def _object_end(data: bytes, start: int) -> int:
    depth = 0
    for token in _IN_OBJECT.finditer(data, start):
        char = data[token.start()]
        if char in b"\n":
            return token.start()
        depth += (char in b"[{") - (char in b"]}")
        if depth == 0:
            return token.end()
    return len(data)
