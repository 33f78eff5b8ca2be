"""Version 1 of the control protocol. Readers ignore fields that they do not know."""

import hmac
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sandwatch.signatures import Signed

REGISTER_PATH = "/control/v1/register"
ENROL_PATH = "/control/v1/enrol"
POLL_PATH = "/control/v1/poll"
CONFIRM_PATH = "/control/v1/confirm"
GOODBYE_PATH = "/control/v1/goodbye"
PROOF_HEADER = "Sandwatch-Proof"

MAX_STATE_BYTES = 4 * 1024 * 1024
MAX_REPORT_BYTES = 64 * 1024
MAX_WAIT_SECONDS = 20
LEASE_SECONDS = 60

Word = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}$(?!\n)")]
Revision = Annotated[int, Meta(ge=0, lt=2**53)]
Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$(?!\n)")]


class Control(Struct, frozen=True):
    """Where the console may call a runner, and the key with which each proves itself there."""

    url: str
    key: Annotated[bytes, Meta(min_length=32, max_length=64)]


class Registration(Struct, frozen=True):
    # Random, and known to this runner alone. Its name follows from it.
    key: Annotated[bytes, Meta(min_length=32, max_length=64)]


class Registered(Struct, frozen=True, kw_only=True):
    runner: str
    fleet: str
    token: str
    # For how long the token works, unless the runner registers again.
    seconds: float


class Enrolment(Struct, frozen=True, kw_only=True):
    # Tells apart the processes that share one runner's token.
    instance: Word
    # An instance that is known to have died without a goodbye, and whose place this one takes.
    replaces: Word | None = None
    # The kinds of toggle that it enforces.
    enforces: Annotated[list[Word], Meta(max_length=64)]
    # The parts of a bundle that it enforces.
    bundle_parts: Annotated[list[Word], Meta(max_length=64)] = []
    ephemeral: bool = False
    control: Control | None = None
    # The state that it has been obeying.
    state: Signed | None = None


class Welcome(Struct, frozen=True, kw_only=True):
    runner: str
    fleet: str
    fingerprint_key: bytes
    state: Signed


class Poll(Struct, frozen=True, kw_only=True):
    instance: Word
    # Of the state that it holds.
    hash: Hash
    wait_seconds: Annotated[float, Meta(ge=0)] = MAX_WAIT_SECONDS


class Confirmation(Struct, frozen=True, kw_only=True):
    instance: Word
    revision: Revision
    hash: Hash
    # By toggle id: what was under way and has been stopped, in words.
    cut: dict[Word, str] = {}
    # Why the state is not, or not wholly, applied. Empty if it is.
    error: str = ""


class Goodbye(Struct, frozen=True):
    instance: Word


def proof(key: bytes, direction: Literal["push", "reply"], body: bytes) -> str:
    return hmac.digest(key, b"%b\n%b" % (direction.encode(), body), "sha256").hex()


def is_proven(key: bytes, direction: Literal["push", "reply"], body: bytes, given: str) -> bool:
    return given.isascii() and hmac.compare_digest(proof(key, direction, body), given)
