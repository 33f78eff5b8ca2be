"""Deletes what retention no longer keeps. The caller keeps each step small."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from ingest.store.cuts import CUTS
from ingest.store.engine import Transaction, marks
from ingest.store.rows import DAY, from_micros, to_micros, to_row
from sandwatch.evidence.seals import Record

_ONE_EVENT = '"time" = ? AND sender = ? AND id = ?'
_ROLLUPS = [cut.rollup(width) for cut in CUTS for width in cut.widths]
_ROLLUP_KEY = '"rollup", bucket, owner, digest'


def expire_text(db: Transaction, records: Sequence[Record]) -> None:
    changes = []
    for record in records:
        bare = to_row(replace(record.event, excerpt="", attributes={}))
        changes.append((record.hash_of_text(), bare[-1], *bare[:3], record.salt))
    # Each revision has a new salt, so the salt says that the text is still the one hashed.
    db.run_many(
        "UPDATE events SET excerpt = '', attributes = '', salt = '', text_hash = ?, search = ? "
        f"WHERE {_ONE_EVENT} AND salt = ?",
        changes,
    )


def expire_events(db: Transaction, records: Sequence[Record]) -> None:
    events = [record.event for record in records]
    identities = [(to_micros(event.time), event.sender, event.id) for event in events]
    db.run_many(f"DELETE FROM events WHERE {_ONE_EVENT}", identities)


def rollup_days(db: Transaction, before: datetime) -> list[tuple[str, datetime]]:
    # The last to be deleted, so that a day is listed until all of it is gone.
    found = db.run(
        f"SELECT DISTINCT bucket - (bucket % {DAY} + {DAY}) % {DAY}, tenant FROM event_rollups "
        'WHERE "rollup" = ? AND bucket < ?',
        [_ROLLUPS[0], to_micros(before)],
    )
    return [(tenant, from_micros(day)) for day, tenant in sorted(found)]


def expire_rollups(db: Transaction, tenant: str, day: datetime, limit: int) -> int:
    start = to_micros(day)
    for rollups in (_ROLLUPS[1:], _ROLLUPS[:1]):
        if deleted := db.run(
            f"DELETE FROM event_rollups WHERE ({_ROLLUP_KEY}) IN (SELECT {_ROLLUP_KEY} "
            f'FROM event_rollups WHERE "rollup" IN ({marks(len(rollups))}) '
            "AND bucket >= ? AND bucket < ? AND tenant = ? LIMIT ?) RETURNING 1",
            [*rollups, start, start + DAY, tenant, limit],
        ):
            return len(deleted)
    return 0
