"""Decoded views of a text, which can say where in the text each of their bytes came from."""

import base64
import binascii
import re
from bisect import bisect_left, bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate

from sandwatch.redaction.budget import spend
from sandwatch.redaction.patterns import linear

_ANSI = r"\[[0-9;:?]{0,40}[A-Za-z]"
# Every branch opens with a literal, which lets `re` skip ahead to the next one.
ESCAPE = (
    rf"\x1b{_ANSI}|\x1b\(B|\\(?:u001[bB]|x1[bB]|033|e){_ANSI}"
    r"""|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\[nrt"'/\\]|%[0-9a-fA-F]{2}"""
    r"|&(?:quot|amp|apos|lt|gt|#34|#39|#x27);"
)
_ESCAPE = re.compile(f"({ESCAPE})".encode())
_NAMED = {
    rb"\n": b"\n",
    rb"\r": b"\r",
    rb"\t": b"\t",
    b"&amp;": b"&",
    b"&lt;": b"<",
    b"&gt;": b">",
    b"&quot;": b'"',
    b"&#34;": b'"',
    **dict.fromkeys((b"&apos;", b"&#39;", b"&#x27;"), b"'"),
}

# Three bytes of ASCII text, in base64. Four in a row are rare in paths, digests and images, so
# this finds encoded text, at any alignment, without trying to decode every long word.
ENCODED_TEXT = "(?:[CDI-Za-f][ACDGHQS-Xgi-nwyz0-3EF][ABEFIJMNQRUVYZcdghklopstwx014589][\\w+/-]){4}"
_BLOB = ENCODED_TEXT + r"[\w+/-]*(?:\r?\n[ \t]*[\w+/-]+)*={0,2}"
_BLOB_LINE = re.compile(rb"[\w+/=-]+")
_WHOLE_BLOB = re.compile(rb"[C-Za-f][\w+/-]{6,}={0,2}")
_PRINTABLE = re.compile(rb"[ -~\t\r\n]+")
_WRAP_WIDTH = 60


@lru_cache(maxsize=4096)
def _decode(escape: bytes) -> bytes:
    if escape in _NAMED:
        return _NAMED[escape]
    if escape[0] == 0x1B or b"[" in escape:
        return b""
    if escape.startswith(b"\\u"):
        return chr(int(escape[2:], 16)).encode(errors="surrogatepass")
    return escape[1:] if len(escape) == 2 else bytes.fromhex(escape[-2:].decode())


def unescape(data: bytes) -> bytes:
    return Unescaped(data).data if _ESCAPE.search(data) else data


def _from_base64(blob: bytes) -> bytes:
    blob = blob.rstrip(b"=")
    try:
        return base64.urlsafe_b64decode(blob[: -1 if len(blob) % 4 == 1 else None] + b"==")
    except binascii.Error:
        return b""


def base64_text(value: bytes) -> bytes:
    """Return the text of which `value` as a whole is the base64, or nothing."""
    if not _WHOLE_BLOB.fullmatch(value):
        return b""
    text = _from_base64(value)
    return text if _PRINTABLE.fullmatch(text) else b""


class Unescaped:
    """Without colour codes, and with one layer of backslash, percent and XML escapes undone."""

    def __init__(self, source: bytes) -> None:
        # Plain text at even places, escapes at odd ones.
        self._before = _ESCAPE.split(source)
        spend(3 + len(source) * 0.01 + len(self._before) * 0.15)
        self._after = self._before.copy()
        self._after[1::2] = map(_decode, self._before[1::2])
        self.data = b"".join(self._after)

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int]]:
        return (
            list(accumulate(map(len, self._before), initial=0)),
            list(accumulate(map(len, self._after), initial=0)),
        )

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        before, after = self._offsets
        first, last = bisect_right(after, start) - 1, bisect_left(after, end) - 1
        return (
            before[first] + (0 if first % 2 else start - after[first]),
            before[last + 1] if last % 2 else before[last] + end - after[last],
        )


class Unwrapped:
    """The text's base64 blobs, decoded, one a line."""

    def __init__(self, source: bytes) -> None:
        self._lines: list[tuple[int, int]] = []
        self._starts: list[int] = []
        decoded = bytearray()
        for blob in linear(_BLOB).finditer(source):
            for line in _BLOB_LINE.finditer(source, *blob.span()):
                spend(3 + len(line[0]) * 0.01)
                self._lines.append(line.span())
                self._starts.append(len(decoded))
                decoded += _from_base64(line[0])
                if len(line[0]) < _WRAP_WIDTH or len(line[0]) % 4 or line.end() == blob.end():
                    decoded += b"\n"
        self.data = bytes(decoded)

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """Widened to whole groups of four, so that what is left around it still decodes."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end) - 1
        groups_before = (start - self._starts[first]) // 3
        groups_through = (end - self._starts[last] + 2) // 3
        return (
            self._lines[first][0] + groups_before * 4,
            min(self._lines[last][0] + groups_through * 4, self._lines[last][1]),
        )
