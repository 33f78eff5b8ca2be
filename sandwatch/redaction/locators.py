"""Says which credential a secret is, without giving away any part of a secret."""

import re
from collections.abc import Iterator, Sequence

from sandwatch.redaction.errors import OverBudgetError
from sandwatch.redaction.rule import Hit
from sandwatch.redaction.rules.values import looks_random
from sandwatch.redaction.scanner import Scanner

MAX_LOCATOR_BYTES = 128

_NAME_BEFORE = re.compile(
    rb"(?<![\w.-])-*+([A-Za-z_][\w.-]++)[\\\"']*\s?[=:]\s?[\\\"']*(?:Bearer )?\Z"
)
_URL_HOST = re.compile(rb"@([\w.-]{1,100})")
_WORD = re.compile(rb"[A-Za-z0-9]{16,}")


def locators(
    scanner: Scanner, data: bytes, name: bytes, hits: Sequence[Hit], secrets: Sequence[bytes]
) -> Iterator[str]:
    """Yield one for each hit, which is empty if there is no safe one."""
    known = set(secrets)
    for index, hit in enumerate(hits):
        locator = (hit.locator or _nearby(data, hit) or name).decode(errors="ignore")
        raw = locator.encode()
        # It was read beside the hit, where the neighbouring secrets stand too.
        neighbours = secrets[max(index - 1, 0) : index + 2]
        is_unsafe = (
            not 0 < len(raw) <= MAX_LOCATOR_BYTES
            or raw in known
            or any(secret in raw or raw in secret for secret in neighbours)
            or _may_hold_a_secret(scanner, raw)
        )
        yield "" if is_unsafe else locator


def _may_hold_a_secret(scanner: Scanner, locator: bytes) -> bool:
    try:
        if any(map(looks_random, _WORD.findall(locator))):
            return True
        return not scanner.is_quiet(locator) and any(scanner.scan(locator))
    except OverBudgetError:
        return True


def _nearby(data: bytes, hit: Hit) -> bytes:
    """The host that a secret logs in to, or the name that it is assigned to."""
    if host := _URL_HOST.match(data, hit.end):
        return host[1]
    before = data[max(hit.start - 64, 0) : hit.start]
    if not before.rstrip(b"\\\"' ").endswith((b"=", b":", b"Bearer")):
        return b""
    name = _NAME_BEFORE.search(before)
    return name[1] if name else b""
