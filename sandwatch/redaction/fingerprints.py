"""The keyed hash by which a secret is followed without being kept."""

import hmac
import re

from sandwatch.redaction.encodings import base64_text, unescape

_DIGITS = 16
FINGERPRINT = f"[0-9a-f]{{{_DIGITS}}}"

_ARMOUR = re.compile(rb"-----(?:BEGIN|END) [A-Z0-9 ]{1,40}-----")
_GROUPED_NUMBER = re.compile(rb"\d[\d -]{11,22}\d")
_MAX_ESCAPING = 4


def fingerprint(key: bytes | None, secret: bytes) -> str:
    if key is None:
        return ""
    digest = hmac.digest(key, _canonical(secret), "sha256").hex()[:_DIGITS]
    return "f" + digest[1:] if could_be_a_card(digest) else digest


def could_be_a_card(digest: str) -> bool:
    """No fingerprint does, so that a card number cannot pass for one in a printed marker."""
    return digest.isdigit() and digest[0] in "23456"


def _canonical(secret: bytes) -> bytes:
    """Undo whatever differs between two sightings of one secret."""
    for _ in range(_MAX_ESCAPING):
        plain = unescape(secret).strip()
        plain = base64_text(plain) or plain
        if plain == secret:
            break
        secret = plain
    if _GROUPED_NUMBER.fullmatch(secret):
        return secret.translate(None, b" -")
    if len(secret) > 64:
        # A key is the same key however it is wrapped and indented.
        return b"".join(_ARMOUR.sub(b"", secret).split())
    return secret
