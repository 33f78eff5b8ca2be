"""Turns the hits in one string into markers and findings."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from operator import attrgetter

from sandwatch.events import Redaction
from sandwatch.redaction.errors import RedactionError
from sandwatch.redaction.fingerprints import fingerprint
from sandwatch.redaction.markers import MASK, cut_at, marker, mask_markers
from sandwatch.redaction.rule import Hit, Rank
from sandwatch.redaction.rules.pairs import named_value
from sandwatch.redaction.rules.values import looks_chosen
from sandwatch.redaction.scanner import Scanner

MAX_ROUNDS = 8
MAX_LOCATOR_BYTES = 128

_MAX_ECHOED_SECRETS = 16
_FREE = re.compile(rb"[^\xff]+")
_SUBSTANCE = re.compile(rb"[^\s\\\"',;:.=|-]")
_NAME_BEFORE = re.compile(
    rb"(?<![\w.-])-*+([A-Za-z_][\w.-]++)[\\\"']*\s?[=:]\s?[\\\"']*(?:Bearer )?\Z"
)
_URL_HOST = re.compile(rb"@([\w.-]{1,100})")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


class TextRedactor:
    def __init__(self, scanner: Scanner, key: bytes | None) -> None:
        self.scanner = scanner
        self.key = key

    def redact(
        self, data: bytes, name: str = "", *, known: Sequence[Hit] = (), start: int = 0
    ) -> tuple[bytes, list[Redaction]]:
        """Redact `data`, the value of `name`. What precedes `start` is only context.

        `known` are hits that the string's neighbours gave away.
        """
        found: list[Redaction] = []
        # A marker changes how the text around it reads. Going on until nothing more is found is
        # what makes redacting twice change nothing.
        for _ in range(MAX_ROUNDS):
            hits = self._hits(data, name, known, start)
            if not hits:
                return data, found
            pieces: list[bytes] = []
            position, known = 0, ()
            safe_locator = cache(self._safe_locator)
            for hit in hits:
                secret = hit.secret or data[hit.start : hit.end]
                digest = fingerprint(self.key, secret)
                locator = safe_locator(hit.locator or _nearby(data, hit) or encode(name))
                if secret in locator:
                    locator = b""
                found.append(Redaction(kind=hit.kind, fingerprint=digest, locator=decode(locator)))
                pieces += data[position : hit.start], marker(hit.kind, digest).encode()
                position = hit.end
            data = b"".join([*pieces, data[position:]])
        raise RedactionError("the text kept giving new findings")

    def cut(self, data: bytes, limit: int, name: str = "", suffix: bytes = b"") -> bytes:
        """Cut redacted text so that, with `suffix`, it fits `limit` and holds nothing to redact."""
        limit -= len(suffix)
        for _ in range(MAX_ROUNDS):
            data = cut_at(data, max(limit, 0))
            # Half of something harmless, such as a reference to a variable, can look like a secret.
            hits = self._hits(data + suffix, name, (), 0)
            if not hits:
                return data + suffix
            limit = min(hits[0].start, len(data) - 1)
        return suffix

    def mask(self, data: bytes) -> bytes:
        return mask_markers(data, self.scanner.kinds)

    def _hits(self, data: bytes, name: str, known: Sequence[Hit], start: int) -> list[Hit]:
        masked = self.mask(data)
        hits = [*known, *self.scanner.scan(masked)]
        if name:
            hits += named_value(encode(name), masked)
        if not hits:
            return hits
        return _disjoint(MASK * start + masked[start:], [*hits, *_echoes(masked, hits)])

    def _safe_locator(self, locator: bytes) -> bytes:
        locator = locator.decode(errors="ignore").encode()
        if len(locator) > MAX_LOCATOR_BYTES or self.scanner.scan(locator):
            return b""
        return locator


def _nearby(data: bytes, hit: Hit) -> bytes:
    """The host that a secret logs in to, or the name that it is assigned to."""
    if host := _URL_HOST.match(data, hit.end):
        return host[1]
    before = data[max(hit.start - 64, 0) : hit.start]
    if not before.rstrip(b"\\\"' ").endswith((b"=", b":", b"Bearer")):
        return b""
    name = _NAME_BEFORE.search(before)
    return name[1] if name else b""


def _echoes(data: bytes, hits: list[Hit]) -> Iterator[Hit]:
    """Find secrets again where they recur without the context that gave them away."""
    secrets = {data[hit.start : hit.end]: hit for hit in hits[:_MAX_ECHOED_SECRETS] if hit.rank}
    for secret, hit in secrets.items():
        if len(secret) >= 8 and data.count(secret) > 1 and looks_chosen(secret):
            position = 0
            while (start := data.find(secret, position)) >= 0:
                position = start + len(secret)
                yield hit._replace(start=start, end=position, rank=max(hit.rank, Rank.GUESS))


def _disjoint(masked: bytes, hits: list[Hit]) -> list[Hit]:
    """Give each byte to the best hit that covers it, and none to a hit on a marker."""
    free = bytearray(masked)
    locators = {hit[:2]: hit.locator for hit in reversed(hits) if hit.locator}
    chosen = []
    for hit in sorted(hits, key=lambda hit: (hit.rank, hit.start - hit.end)):
        start, end = hit.start, hit.end
        while start > 0 and masked[start] & 0xC0 == 0x80:
            start -= 1
        while end < len(masked) and masked[end] & 0xC0 == 0x80:
            end += 1
        for left, right in [part.span() for part in _FREE.finditer(free, start, end)]:
            if (left, right) == (hit.start, hit.end):
                locator = hit.locator or locators.get(hit[:2], b"")
                chosen.append(hit if locator == hit.locator else hit._replace(locator=locator))
            # A stock rule's hit is widened blindly, so our own knows better where the token ends.
            elif hit.rank != Rank.STOCK and _SUBSTANCE.search(masked, left, right):
                # Neighbours in base64 may share a group of four, and are still whole.
                secret = hit.secret if hit.rank >= Rank.BASE64 else b""
                chosen.append(hit._replace(start=left, end=right, secret=secret))
            else:
                continue
            free[left:right] = MASK * (right - left)
    return sorted(chosen, key=attrgetter("start"))
