"""Turns the hits in one string into markers and findings."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import attrgetter

from sandwatch.events import Redaction
from sandwatch.redaction.budget import spend
from sandwatch.redaction.errors import RedactionError
from sandwatch.redaction.fingerprints import fingerprint
from sandwatch.redaction.locators import locators
from sandwatch.redaction.markers import MASK, cut_at, marker, mask_markers
from sandwatch.redaction.rule import Hit, Rank
from sandwatch.redaction.rules.pairs import named_value
from sandwatch.redaction.rules.values import looks_chosen
from sandwatch.redaction.scanner import Scanner

MAX_ROUNDS = 8

_MAX_ECHOED_SECRETS = 16
# Paid in advance, so that what was found within a budget can still be fingerprinted.
_FINDING_COST = 16
_FREE = re.compile(rb"[^\xff]+")
_SUBSTANCE = re.compile(rb"[^\s\\\"',;:.=|-]")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


class TextRedactor:
    def __init__(self, scanner: Scanner, key: bytes | None) -> None:
        self.scanner = scanner
        self.key = key

    def redact(
        self,
        data: bytes,
        found: list[Redaction],
        name: str = "",
        *,
        known: Sequence[Hit] = (),
        start: int = 0,
    ) -> bytes:
        """Redact `data`, the value of `name`, adding to `found` even if the budget runs out.

        `known` are hits that the string's neighbours gave away. What precedes `start` is only
        context.
        """
        # A marker changes how the text around it reads. Going on until nothing more is found is
        # what makes redacting twice change nothing.
        for _ in range(MAX_ROUNDS):
            masked, hits = self.mask(data), list(known)
            try:
                hits.extend(self._hits(masked, name))
                hits.extend(_echoes(masked, hits))
            finally:
                if hits := _disjoint(masked, hits, start):
                    data = self._replace(data, hits, name, found)
            if not hits:
                return data
            known = ()
        raise RedactionError("the text kept giving new findings")

    def cut(self, data: bytes, limit: int, name: str = "", suffix: bytes = b"") -> bytes:
        """Cut redacted text so that, with `suffix`, it fits `limit` and holds nothing to redact."""
        limit -= len(suffix)
        for _ in range(MAX_ROUNDS):
            data = cut_at(data, max(limit, 0))
            # Half of something harmless, such as a reference to a variable, can look like a secret.
            masked = self.mask(data + suffix)
            hits = _disjoint(masked, list(self._hits(masked, name)), 0)
            if not hits:
                return data + suffix
            limit = min(hits[0].start, len(data) - 1)
        return suffix

    def mask(self, data: bytes) -> bytes:
        return mask_markers(data, self.scanner.kinds)

    def _hits(self, masked: bytes, name: str) -> Iterator[Hit]:
        spans = set()
        named = named_value(encode(name), masked) if name else ()
        for hit in chain(self.scanner.scan(masked), named):
            yield hit
            if hit[:2] not in spans:
                spans.add(hit[:2])
                spend(_FINDING_COST)

    def _replace(self, data: bytes, hits: list[Hit], name: str, found: list[Redaction]) -> bytes:
        secrets = [hit.secret or data[hit.start : hit.end] for hit in hits]
        places = locators(self.scanner, data, encode(name), hits, secrets)
        pieces: list[bytes] = []
        position = 0
        for hit, secret, locator in zip(hits, secrets, places, strict=True):
            digest = fingerprint(self.key, secret)
            found.append(Redaction(kind=hit.kind, fingerprint=digest, locator=locator))
            pieces += data[position : hit.start], marker(hit.kind, digest).encode()
            position = hit.end
        return b"".join([*pieces, data[position:]])


def _echoes(data: bytes, hits: list[Hit]) -> Iterator[Hit]:
    """Find secrets again where they recur without the context that gave them away."""
    secrets = {data[hit.start : hit.end]: hit for hit in hits[:_MAX_ECHOED_SECRETS] if hit.rank}
    for secret, hit in secrets.items():
        if len(secret) >= 8 and data.count(secret) > 1 and looks_chosen(secret):
            position = 0
            while (start := data.find(secret, position)) >= 0:
                spend(_FINDING_COST)
                position = start + len(secret)
                yield hit._replace(start=start, end=position, rank=max(hit.rank, Rank.GUESS))


def _disjoint(masked: bytes, hits: list[Hit], context: int) -> list[Hit]:
    """Give each byte to the best hit that covers it, and none of a marker or of the context."""
    if not hits:
        return hits
    free = bytearray(MASK * context + masked[context:])
    located = {hit[:2]: hit.locator for hit in reversed(hits) if hit.locator}
    chosen = []
    for hit in sorted(hits, key=lambda hit: (hit.rank, hit.start - hit.end)):
        start, end = hit.start, hit.end
        while start > 0 and masked[start] & 0xC0 == 0x80:
            start -= 1
        while end < len(masked) and masked[end] & 0xC0 == 0x80:
            end += 1
        for left, right in [part.span() for part in _FREE.finditer(free, start, end)]:
            if (left, right) == (hit.start, hit.end):
                locator = hit.locator or located.get(hit[:2], b"")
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
