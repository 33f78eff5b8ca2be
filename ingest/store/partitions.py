"""PostgreSQL's daily partitions, made when a day's first event arrives.

Events far from now stay in the default partition, so that absurd times make no tables.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime

from ingest.store.engine import Transaction
from ingest.store.interface import StoreUnavailable
from ingest.store.rows import from_micros

_DAY_SECONDS = 86_400
_DAY = _DAY_SECONDS * 1_000_000
_DAYS_BEHIND = 100
_DAYS_AHEAD = 2
_RETRY_SECONDS = 60


class Partitions:
    def __init__(self) -> None:
        self._known: set[int] = set()
        self._retry_at = 0.0

    def prepare(
        self,
        times: Sequence[int],
        transaction: Callable[[str], AbstractContextManager[Transaction]],
    ) -> None:
        today = int(time.time()) // _DAY_SECONDS
        for day in sorted({micros // _DAY for micros in times} - self._known):
            if -_DAYS_BEHIND <= day - today <= _DAYS_AHEAD and time.monotonic() >= self._retry_at:
                try:
                    with transaction("SET LOCAL lock_timeout = '1s'") as db:
                        _create(db, day)
                    self._known.add(day)
                except StoreUnavailable:
                    # A long read holds the table. The default partition serves until it is free.
                    self._retry_at = time.monotonic() + _RETRY_SECONDS


def drop_empty(
    before: datetime, transaction: Callable[[str], AbstractContextManager[Transaction]]
) -> None:
    """Drop the emptied partitions of earlier days. A straggler then goes to the default one."""
    # Writers queue behind a lock that is being waited for, so the wait is short.
    opening = "SET LOCAL lock_timeout = '100ms'"
    with transaction(opening) as db:
        found = db.run(
            "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() "
            "AND tablename ~ '^events_[0-9]{8}$' AND tablename < ?",
            [f"events_{before:%Y%m%d}"],
        )
    for (name,) in found:
        with transaction(opening) as db:
            if db.run(f"SELECT 1 FROM {name} LIMIT 1"):
                continue
        with transaction(opening) as db:
            db.run(f"LOCK TABLE ONLY events, {name} IN ACCESS EXCLUSIVE MODE")
            if not db.run(f"SELECT 1 FROM {name} LIMIT 1"):
                db.run(f"DROP TABLE {name}")


def _create(db: Transaction, day: int) -> None:
    start, end = day * _DAY, (day + 1) * _DAY
    name = f"events_{from_micros(start):%Y%m%d}"
    if _exists(db, name):
        return
    db.run("LOCK TABLE events IN ACCESS EXCLUSIVE MODE")
    if _exists(db, name):
        return
    db.run(f"CREATE TABLE {name} (LIKE events)")
    # Events that came early would otherwise forbid the new partition.
    db.run(
        'WITH early AS (DELETE FROM events_default WHERE "time" >= ? AND "time" < ? RETURNING *) '
        f"INSERT INTO {name} SELECT * FROM early",
        [start, end],
    )
    db.run(f"ALTER TABLE events ATTACH PARTITION {name} FOR VALUES FROM ({start}) TO ({end})")


def _exists(db: Transaction, name: str) -> bool:
    sql = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?"
    return bool(db.run(sql, [name]))
