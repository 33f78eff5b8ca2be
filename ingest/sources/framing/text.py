"""Undoes what Windows programs do to text, and looks ahead in a stream without using it up."""

import codecs
import json
from collections.abc import Iterable, Iterator
from itertools import chain

HEAD_BYTES = 64 * 1024


def peek(chunks: Iterable[bytes], size: int = HEAD_BYTES) -> tuple[bytes, Iterator[bytes]]:
    """The first bytes, and the whole stream again."""
    rest, taken, held = iter(chunks), [], 0
    while held < size and (chunk := next(rest, None)) is not None:
        taken.append(chunk)
        held += len(chunk)
    return b"".join(taken)[:size], chain(taken, rest)


def as_utf8(chunks: Iterable[bytes]) -> Iterator[bytes]:
    head, chunks = peek(chunks, 4)
    # A log that was truncated under its writer begins with zeros, and is no UTF-32.
    encoding = json.detect_encoding(head) if any(head) else "utf-8"
    if encoding.startswith("utf-8"):
        return chunks
    return (text.encode() for text in codecs.iterdecode(chunks, encoding, errors="replace"))


def with_line_feeds(chunks: Iterable[bytes]) -> Iterator[bytes]:
    after_return = False
    for chunk in filter(None, chunks):
        text = chunk.removeprefix(b"\n") if after_return else chunk
        after_return = chunk.endswith(b"\r")
        yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def lines_of(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """With their endings. Of a line that is longer than the limit, the end is left out."""
    rest = b""
    # A whole request's short lines would take twenty times its size.
    for chunk in (each[at : at + limit] for each in chunks for at in range(0, len(each), limit)):
        *lines, rest = (rest + chunk).splitlines(keepends=True) or [b""]
        yield from lines
        if len(rest) > limit and not rest.endswith((b"\r", b"\n")):
            rest = rest[: limit + 1]
    if rest:
        yield rest
