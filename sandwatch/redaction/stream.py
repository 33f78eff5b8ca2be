"""Redacts text that arrives in pieces, without letting a secret slip between two of them."""

import re
from collections.abc import Iterable, Iterator

from sandwatch.redaction.text import TextRedactor

_CONTEXT_BYTES = 4096
_MAX_HELD_BYTES = 64 * 1024
_BASE64_LINE = re.compile(rb"[ \t]*[\w+/-]{60,}\r?\n")
_OPEN_KEY = re.compile(rb"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY")
_DATA_BLOCK = re.compile(rb"[ -]*data:\r?\n")


def redact_stream(text: TextRedactor, chunks: Iterable[bytes]) -> Iterator[bytes]:
    # What has gone out is read again with each block, for names that stand above their values.
    context = b""
    for block in _blocks(chunks):
        redacted = text.redact(context + block, [], start=len(context))
        yield redacted[len(context) :]
        context = redacted
        if len(context) > _CONTEXT_BYTES:
            context = context[-_CONTEXT_BYTES:].partition(b"\n")[2]


def _blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    pending = bytearray()
    for chunk in chunks:
        pending += chunk
        if b"\n" in chunk and (ready := _ready(pending)):
            yield bytes(pending[:ready])
            del pending[:ready]
    if pending:
        yield bytes(pending)


def _ready(pending: bytearray) -> int:
    """How much can go out now: whole lines, short of any that only later lines will explain."""
    end = ready = start = pending.rfind(b"\n") + 1
    in_base64 = in_block = may_be_in_key = True
    while start > max(end - _MAX_HELD_BYTES, 0) and (in_base64 or in_block or may_be_in_key):
        stop, start = start, pending.rfind(b"\n", 0, start - 1) + 1
        line = bytes(pending[start:stop])
        in_base64 = in_base64 and bool(_BASE64_LINE.fullmatch(line))
        may_be_in_key = may_be_in_key and b"-END " not in line
        # kubectl prints a Secret's data before its kind.
        opens_block = in_block and _DATA_BLOCK.fullmatch(line)
        if in_base64 or opens_block or (may_be_in_key and _OPEN_KEY.search(line)):
            ready = start
        in_block = in_block and line.startswith(b" ")
    return ready
