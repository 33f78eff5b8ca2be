"""Seals: digests of one tenant's events, kept in the audit log. docs/pack-format.md has the rules.

An event's free text is hashed apart under a salt of its own, so the text and the salt can expire
while the event's hash stays the same.
"""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

import msgspec

from sandwatch.events import StoredEvent

SEALED = "seal.added"
RESEALED = "seal.replaced"
SEAL_ACTIONS = (SEALED, RESEALED)

Cause = Literal["expiry", "rescan"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_sorted_json = msgspec.json.Encoder(order="sorted").encode


class Leaf(NamedTuple):
    """What a seal keeps of one event."""

    # Microseconds since 1970.
    time: int
    hash: str


class Record(NamedTuple):
    """An event with what it takes to hash it."""

    event: StoredEvent
    # While it has free text.
    salt: str = ""
    # Once its free text has expired.
    text_hash: str = ""

    @property
    def has_text(self) -> bool:
        return bool(self.event.excerpt or self.event.attributes)

    def hash_of_text(self) -> str:
        if not self.has_text:
            return self.text_hash
        text = _sorted_json([self.salt, self.event.excerpt, self.event.attributes])
        return hashlib.sha256(b"\x02" + text).hexdigest()

    def leaf(self) -> Leaf:
        facts = msgspec.structs.replace(self.event, excerpt="", attributes={})
        covered = b"\x03" + _sorted_json([facts, self.hash_of_text()])
        return Leaf(micros(self.event.time), hashlib.sha256(covered).hexdigest())


class Statement(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The details of a seal's audit entry."""

    version: Literal[1]
    # No event is outside these. A seal that replaces another keeps them.
    first: datetime
    last: datetime
    events: int
    digest: str
    # The entry of the seal that this one takes the place of, and how many events differ.
    replaces: int | None = None
    cause: Cause | None = None
    changed: int = 0


def digest_of(leaves: Iterable[Leaf]) -> str:
    lines = "".join(f"{time} {event_hash}\n" for time, event_hash in leaves)
    return hashlib.sha256(lines.encode()).hexdigest()


def micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def moment(time: int) -> datetime:
    return _EPOCH + time * _MICROSECOND
