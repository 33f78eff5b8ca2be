"""Finds the records in lines, JSON arrays, and pretty-printed or concatenated objects.

Nothing is decoded here, so that one broken record costs only itself.
"""

import re
from collections.abc import Iterable, Iterator

import msgspec

from ingest.sources.framing.text import with_line_feeds
from ingest.sources.interface import BadRecord
from sandwatch.events import MAX_NESTING, MAX_REQUEST_BYTES

_STRING = rb'"(?:[^"\\\n]++|\\.?)*+"?'
# Up to the next bracket outside a string, or a line that starts with an object, or the end.
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}\n]++|%b|\n(?!\{))*+(.?)' % _STRING, re.DOTALL)
_SCALAR = re.compile(rb'(?:[^",\]\n]++|%b)*+' % _STRING)
# Files that were joined have byte order marks within, and old Windows ones end in Ctrl-Z.
_GAP = re.compile(rb"(?:[\s,\x00\x1a\x1e]++|\xef\xbb\xbf)*+")
# Lines of Envoy, OpenShell and the kernel start with a bracket too.
_ARRAY = re.compile(rb'\[\s*+(?:[{\[\]"]|(?:-?[0-9]+|null|true|false)\s*[,\]])')
_LOOKAHEAD = 256
_check_json = msgspec.json.Decoder(msgspec.Raw).decode

Piece = tuple[int, bytes | BadRecord]


def starts_json(head: bytes) -> bool:
    start = _skip(_GAP, head, 0)
    return head.startswith(b"{", start) or _ARRAY.match(head, start) is not None


def split_records(chunks: Iterable[bytes]) -> Iterator[Piece]:
    """Each with the line on which it starts."""
    window, in_array = _Window(with_line_feeds(chunks)), False
    while first := window.next_start():
        line = window.line
        if in_array and first == b"]":
            in_array = False
            window.take(window.position + 1)
        elif not in_array and _ARRAY.match(window.data, window.position):
            in_array = True
            window.take(window.position + 1)
        else:
            yield line, window.take_record(in_array)
            if not in_array:
                yield from window.take_object_lines()
    if in_array:
        yield window.line, BadRecord("The array is cut off before its end.")


class _Window:
    """As much of a stream as its current record needs."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self.data, self.position, self.line = b"", 0, 1

    def next_start(self) -> bytes:
        """Move to the next record's first byte and return it; there is none at the end."""
        while True:
            self.take(_skip(_GAP, self.data, self.position))
            if len(self.data) - self.position >= _LOOKAHEAD or not self._grow():
                return self.data[self.position : self.position + 1]

    def take(self, end: int) -> bytes:
        taken, self.position = self.data[self.position : end], end
        self.line += taken.count(b"\n")
        return taken

    def take_record(self, in_array: bool) -> bytes | BadRecord:
        while True:
            end, is_sure = _record_end(self.data, self.position, in_array)
            if not is_sure and len(self.data) - self.position > MAX_REQUEST_BYTES:
                if end == len(self.data):
                    self._drop_line()
                    return BadRecord(f"The record is larger than {MAX_REQUEST_BYTES:,} bytes.")
            elif not is_sure and self._grow():
                continue
            return self.take(end).rstrip()

    def take_object_lines(self) -> Iterator[Piece]:
        """While the next line is one whole object, as in NDJSON, no brackets need be counted."""
        data = self.data
        while data.startswith(b"\n{", self.position):
            if (end := data.find(b"\n", self.position + 1)) < 0:
                return
            record = data[self.position + 1 : end]
            try:
                _check_json(record)
            except (msgspec.DecodeError, RecursionError):
                return
            self.position, self.line = end, self.line + 1
            yield self.line, record.rstrip()

    def _grow(self) -> bool:
        """Doubling keeps the work of scanning a long record again linear."""
        added, wanted = [], len(self.data) - self.position
        for chunk in filter(None, self._chunks):
            added.append(chunk)
            if (wanted := wanted - len(chunk)) <= 0:
                break
        if added:
            self.data, self.position = b"".join([self.data[self.position :], *added]), 0
        return bool(added)

    def _drop_line(self) -> None:
        self.take(len(self.data))
        while self._grow():
            end = self.data.find(b"\n")
            self.take(len(self.data) if end < 0 else end)
            if end >= 0:
                return


def _record_end(data: bytes, start: int, in_array: bool) -> tuple[int, bool]:
    """Where the record ends, and whether that is so whatever follows the data."""
    if data[start] in (b"{[" if in_array else b"{"):
        return _brackets_end(data, start)
    if in_array:
        end = _skip(_SCALAR, data, start)
    elif (end := data.find(b"\n", start)) < 0:
        end = len(data)
    return end, end < len(data)


def _brackets_end(data: bytes, start: int) -> tuple[int, bool]:
    """If they never close, the next line that starts with an object is the next record."""
    depth = first_break = 0
    for token in _TO_BRACKET.finditer(data, start):
        if not (char := token[1]):
            break
        if char == b"\n":
            at = token.start(1)
            first_break = first_break or at
            expects_value = data[max(at - 8, start) : at].rstrip().endswith((b"[", b",", b":"))
            if not expects_value or depth > MAX_NESTING:
                return first_break, True
        elif (depth := depth + (1 if char in b"[{" else -1)) == 0:
            return token.end(), True
    return first_break or len(data), False


def _skip(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    return match.end() if (match := pattern.match(data, start)) else start
