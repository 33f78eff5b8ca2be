"""How Sandwatch's credentials are spelled. The prefix lets secret scanners, ours too, find them."""

import re
import secrets
import string

_PREFIXES = {"user": "swu", "runner": "swr", "shipper": "sws", "enrolment": "swe", "link": "swl"}
_ALPHABET = string.ascii_letters + string.digits
_PINNING_KINDS = ("runner", "enrolment")
_TAG_LENGTH = 12
_PINNING_TOKEN = re.compile(
    r"sw[re]_[A-Za-z0-9]{28}(?P<holder>[A-Za-z0-9]{12}_(?P<root_hash>[0-9a-f]{64}))"
)


def new_secret(kind: str, root_hash: str = "", holder_tag: str = "") -> str:
    """A runner's holds a tag that its successors hold too, by which a client finds its folder."""
    tag = holder_tag[:_TAG_LENGTH] if kind in _PINNING_KINDS else ""
    chosen = "".join(secrets.choice(_ALPHABET) for _ in range(40 - len(tag)))
    return spelled(kind, chosen + tag, root_hash)


def spelled(kind: str, characters: str, root_hash: str) -> str:
    """What a runner holds ends in the hash of the root key, which pins whose states it obeys."""
    secret = f"{_PREFIXES[kind]}_{characters}"
    return f"{secret}_{root_hash}" if kind in _PINNING_KINDS else secret


def is_enrolment_token(token: str) -> bool:
    return token.startswith(f"{_PREFIXES['enrolment']}_")


def pinned_root_hash(token: str) -> str:
    match = _PINNING_TOKEN.fullmatch(token)
    if not match:
        raise ValueError(
            "this is not a runner token; make one with `sandwatch token create --runner NAME`"
        )
    return match["root_hash"]


def lasting_part(token: str) -> str:
    """What a rotation leaves as it is."""
    match = _PINNING_TOKEN.fullmatch(token)
    return match["holder"] if match else token
