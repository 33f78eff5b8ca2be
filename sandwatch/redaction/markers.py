"""The marker that stands where a secret was."""

import re
from collections.abc import Container

from sandwatch.redaction.fingerprints import FINGERPRINT, could_be_a_card

KIND = "[a-z][a-z0-9_]{0,47}"
MARKER = re.compile(rf"\[redacted:({KIND})(:{FINGERPRINT})?\]".encode())
# Rules see a marker as a run of this byte, which UTF-8 never holds.
MASK = b"\xff"

# A runner may know kinds that we do not. Plain words cannot be a token passed off as a kind.
_PLAIN_KIND = re.compile(rb"[a-z]{1,14}(?:_[a-z]{1,14}){0,5}")


def marker(kind: str, fingerprint: str = "") -> str:
    return f"[redacted:{kind}:{fingerprint}]" if fingerprint else f"[redacted:{kind}]"


def mask_markers(data: bytes, kinds: Container[str]) -> bytes:
    """Blank out well-formed markers, keeping every offset. Any other stays text to be scanned."""

    def mask(match: re.Match[bytes]) -> bytes:
        digest = (match[2] or b"")[1:].decode()
        is_kind = match[1].decode() in kinds or (digest and _PLAIN_KIND.fullmatch(match[1]))
        return MASK * len(match[0]) if is_kind and not could_be_a_card(digest) else match[0]

    return MARKER.sub(mask, data) if b"[redacted:" in data else data


def cut_at(data: bytes, limit: int) -> bytes:
    """Return at most `limit` bytes, ending inside neither a marker nor a character."""
    opening = data.rfind(b"[", 0, limit)
    if opening >= 0 and (match := MARKER.match(data, opening)) and match.end() > limit:
        limit = opening
    while 0 < limit < len(data) and data[limit] & 0xC0 == 0x80:
        limit -= 1
    return data[:limit]
