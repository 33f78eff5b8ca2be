"""Fingerprints that are alike when texts are: a MinHash over runs of four letters."""

import unicodedata
import zlib
from collections.abc import Iterator

from sandwatch.redaction.markers import MARKER

_BINS = 64
_RUN = 4
_BAND = 3
# Shorter texts, such as "yes please", are alike by chance.
_MIN_LETTERS = 16
_TAG_CHARACTERS = range(0xE0020, 0xE007F)
_FOLDED = str.maketrans(
    # Cyrillic and Greek letters, and digits, that pass for Latin letters.
    "\u0430\u0435\u043e\u0440\u0441\u0445\u0443\u0456\u0455\u0458\u03bf\u03b1\u03b9\u03bd013457l",
    "aeopcxyisjoaivoieasti",
)
_UNTAGGED = {code: code - 0xE0000 for code in _TAG_CHARACTERS}


def similarity_of(text: str) -> str:
    """Of redacted text; empty if it is too short to tell."""
    unmarked = MARKER.sub(b"", text.encode(errors="replace")).decode()
    # Tag characters are a payload of their own if there are many, and otherwise only padding.
    if not unmarked.isascii() and sum(ord(c) in _TAG_CHARACTERS for c in unmarked) >= _MIN_LETTERS:
        unmarked = unmarked.translate(_UNTAGGED)
    plain = unicodedata.normalize("NFKD", unmarked).casefold().translate(_FOLDED)
    letters = "".join(filter(str.isalnum, plain))
    if len(letters) < _MIN_LETTERS:
        return ""
    # A checksum is linear, so it is stirred before its top bits pick a bin.
    mixed = [
        zlib.crc32(letters[start : start + _RUN].encode()) * 0x9E3779B1 & 0xFFFFFFFF
        for start in range(len(letters) - _RUN + 1)
    ]
    least = {each >> 26: each for each in sorted(mixed, reverse=True)}
    return bytes(_filled(least, index) for index in range(_BINS)).hex()


def likeness(first: str, second: str) -> float:
    """An estimate of the share of runs that two texts have in common."""
    return (int(first, 16) ^ int(second, 16)).to_bytes(_BINS).count(0) / _BINS


def bands(fingerprint: str) -> Iterator[tuple[int, str]]:
    """Alike fingerprints nearly always share one of these, so they serve as an index."""
    width = 2 * _BAND
    return ((n, fingerprint[n : n + width]) for n in range(0, 2 * _BINS - width + 1, width))


def _filled(least: dict[int, int], index: int) -> int:
    """An empty bin borrows from the next one that is not."""
    distance = 0
    while (index + distance) % _BINS not in least:
        distance += 1
    return ((least[(index + distance) % _BINS] >> 4) + 97 * distance) & 0xFF
