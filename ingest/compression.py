"""Decompresses a piece at a time, so that a bomb costs what an honest body does."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from typing import IO, Any

from backports import zstd

from trust.errors import Invalid, TooLarge, Unsupported

CHUNK_BYTES = 256 * 1024

_GZIP = b"\x1f\x8b"
# A frame, or the skippable one with which parallel compressors begin.
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_DAMAGED = "The compressed data is damaged, cut short or not compressed."


def decompress(data: bytes, encoding: str, limit: int) -> bytes:
    if encoding not in ("", "identity", "gzip", "x-gzip", "zstd", "deflate"):
        raise Unsupported("Content-Encoding must be gzip, zstd or deflate, or be left out.")
    if encoding == "deflate":
        data = _inflated(data, limit)
    elif data.startswith(_GZIP) or _ZSTD.match(data):
        chunks, whole = chunks_of(io.BytesIO(data)), bytearray()
        while len(whole) <= limit and (chunk := next(chunks, None)):
            whole += chunk
        data = bytes(whole)
    elif data and encoding not in ("", "identity"):
        raise Invalid(_DAMAGED)
    if len(data) > limit:
        raise TooLarge(f"The data is larger than {limit:,} bytes once decompressed.")
    return data


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    """A file's content. Gzip and zstd are known by their first bytes, whatever its name."""
    head = file.read(4)
    stream: io.BufferedIOBase = io.BufferedReader(_Rewound(head, file))
    if head.startswith(_GZIP):
        stream = gzip.GzipFile(fileobj=stream)
    elif _ZSTD.match(head):
        stream = zstd.ZstdFile(stream)
    try:
        while chunk := stream.read1(CHUNK_BYTES):
            yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error, zstd.ZstdError):
        raise Invalid(_DAMAGED) from None


class _Rewound(io.RawIOBase):
    """A pipe cannot seek back over the bytes that were looked at."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = head, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer)
        data, self._head = self._head or self._rest.read(len(view)), b""
        view[: len(data)] = data
        return len(data)


def _inflated(data: bytes, limit: int) -> bytes:
    stream = zlib.decompressobj()
    try:
        data = stream.decompress(data, limit + 1)
    except zlib.error:
        raise Invalid(_DAMAGED) from None
    if len(data) <= limit and not stream.eof:
        raise Invalid(_DAMAGED)
    return data
