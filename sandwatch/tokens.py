"""How Sandwatch's credentials are spelled. The prefix lets secret scanners, ours too, find them."""

import re
import secrets
import string

_PREFIXES = {"user": "swu", "runner": "swr", "shipper": "sws", "link": "swl"}
_ALPHABET = string.ascii_letters + string.digits
_RUNNER_TOKEN = re.compile(r"swr_[A-Za-z0-9]{40}_([0-9a-f]{64})")


def new_secret(kind: str, root_hash: str = "") -> str:
    """A runner's token ends in the hash of the root key, which pins whose states it obeys."""
    secret = f"{_PREFIXES[kind]}_{''.join(secrets.choice(_ALPHABET) for _ in range(40))}"
    return f"{secret}_{root_hash}" if kind == "runner" else secret


def pinned_root_hash(token: str) -> str:
    match = _RUNNER_TOKEN.fullmatch(token)
    if not match:
        raise ValueError(
            "this is not a runner token; make one with `sandwatch token create --runner NAME`"
        )
    return match[1]
