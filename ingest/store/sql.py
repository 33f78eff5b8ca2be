"""The event store on any SQL engine."""

import uuid
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta

from ingest.store import expiry, schema
from ingest.store import records as reading
from ingest.store import revisions as revising
from ingest.store import tallies as tallying
from ingest.store.aggregation import Aggregation
from ingest.store.batches import portions, weight
from ingest.store.conditions import Condition, during, matching, time_range
from ingest.store.cursors import cursor_of, read_cursor
from ingest.store.engine import Engine, Transaction, marks
from ingest.store.interface import Filter, Group, Page, PendingBatch, Rejected, Revision, Tally
from ingest.store.rollups import add_to_rollups, cells_of
from ingest.store.rows import (
    EVENT_COLUMNS,
    RECORD_COLUMNS,
    Row,
    quoted,
    to_event,
    to_record,
    to_row,
)
from sandwatch.events import StoredEvent
from sandwatch.evidence.seals import Record
from trust.errors import Invalid
from trust.scope import Scope

_COLUMNS = quoted(EVENT_COLUMNS)


class SqlStore:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def migrate(self) -> None:
        schema.migrate(self._engine)

    def write(self, events: Sequence[StoredEvent]) -> list[bool]:
        if not events:
            return []
        rows = [to_row(event) for event in events]
        weights = dict(zip(map(id, rows), map(weight, events), strict=True))
        firsts = {row[:3]: row for row in reversed(rows)}
        # Writers that lock identities in one order cannot deadlock.
        ordered = [firsts[key] for key in sorted(firsts)]
        batches, cells = list(portions(ordered, lambda row: weights[id(row)])), cells_of(ordered)
        with self._engine.writing([row[0] for row in ordered]) as db:
            new = [row for batch in batches for row in _insert_batch(db, batch)]
            add_to_rollups(db, cells if len(new) == len(ordered) else cells_of(new))
        stored = set(map(id, new))
        return [id(row) in stored for row in rows]

    def catch_up(self, *, at_once: bool = False) -> None:
        """A write is one transaction, and leaves nothing to do."""

    def page(
        self,
        scope: Scope,
        where: Filter,
        *,
        limit: int,
        cursor: str | None = None,
        oldest_first: bool = False,
    ) -> Page:
        if limit < 1:
            raise Invalid("A page holds at least one event.")
        start, end = time_range(where)
        condition = matching(scope, where)
        beyond, way = (">", "ASC") if oldest_first else ("<", "DESC")
        if cursor:
            last = read_cursor(cursor)
            start, end = (
                (max(start, last[0]), end) if oldest_first else (start, min(end, last[0] + 1))
            )
            condition &= Condition(f'("time", sender, id) {beyond} (?, ?, ?)', last)
        condition &= during(where, start, end)
        with self._engine.reading() as db:
            rows = db.run(
                f"SELECT {_COLUMNS} FROM events WHERE {condition.sql} "
                f'ORDER BY "time" {way}, sender {way}, id {way} LIMIT ?',
                [*condition.params, limit + 1],
            )
        more = cursor_of(rows[limit - 1]) if len(rows) > limit else None
        return Page([to_event(row) for row in rows[:limit]], more)

    def aggregate(
        self,
        scope: Scope,
        where: Filter,
        *,
        group_by: Sequence[str] = (),
        bucket: timedelta | None = None,
    ) -> list[Group]:
        aggregation = Aggregation(scope, where, group_by, bucket)
        with self._engine.reading() as db:
            return aggregation.run(db)

    def pending_batches(self, limit: int) -> list[PendingBatch]:
        with self._engine.reading() as db:
            found = db.run("SELECT number, id FROM event_batches ORDER BY number LIMIT ?", [limit])
            batches = {number: PendingBatch(name, []) for number, name in found}
            if batches:
                sql = (
                    f"SELECT batch, {quoted(RECORD_COLUMNS)} FROM events "
                    f'WHERE batch IN ({marks(len(batches))}) ORDER BY batch, "time"'
                )
                for row in db.run(sql, list(batches)):
                    batch, record = batches[row[0]], to_record(row[1:])
                    batch.events.append(record.event)
                    batch.records.append(record)
        return list(batches.values())

    def finish_batches(self, ids: Sequence[str]) -> None:
        if ids:
            with self._engine.writing() as db:
                db.run_many("DELETE FROM event_batches WHERE id = ?", [(i,) for i in sorted(ids)])

    def revise(self, revisions: Sequence[Revision]) -> list[bool]:
        with self._engine.revising() as db:
            return revising.revise(db, revisions)

    def pending_findings(self, limit: int) -> list[PendingBatch]:
        with self._engine.reading() as db:
            return revising.pending_findings(db, limit)

    def finish_findings(self, ids: Sequence[str]) -> None:
        with self._engine.writing() as db:
            revising.finish_findings(db, ids)

    def purge(self) -> bool:
        return revising.purge(self._engine)

    def scan(self, scope: Scope, where: Filter) -> Iterator[Record]:
        return reading.scan(self._engine, scope, where)

    def at(self, scope: Scope, times: Collection[int]) -> list[tuple[Record, bool]]:
        return reading.at(self._engine, scope, times)

    def expire_text(self, records: Sequence[Record]) -> None:
        with self._engine.revising() as db:
            expiry.expire_text(db, records)

    def expire_events(self, records: Sequence[Record]) -> None:
        with self._engine.revising() as db:
            expiry.expire_events(db, records)

    def rollup_days(self, before: datetime) -> list[tuple[str, datetime]]:
        with self._engine.reading() as db:
            return expiry.rollup_days(db, before)

    def expire_rollups(self, tenant: str, day: datetime, limit: int) -> int:
        with self._engine.revising() as db:
            return expiry.expire_rollups(db, tenant, day, limit)

    def release_space(self, before: datetime) -> None:
        self._engine.release_space(before)

    def rejected(self, start: datetime, end: datetime) -> list[Rejected]:
        with self._engine.reading() as db:
            return tallying.rejected(db, start, end)

    def add_tallies(self, tallies: Sequence[Tally]) -> None:
        with self._engine.writing() as db:
            tallying.add_tallies(db, tallies)

    def tallies(self, scope: Scope) -> list[Tally]:
        with self._engine.reading() as db:
            return tallying.tallies(db, scope)

    def close(self) -> None:
        self._engine.close()


def _insert_batch(db: Transaction, rows: list[Row]) -> list[Row]:
    """Return the rows that were new."""
    # Unlike the number, the id is not handed out again after the store is restored from a backup.
    sql = "INSERT INTO event_batches (id) VALUES (?) RETURNING number"
    [(batch,)] = db.run(sql, [uuid.uuid4().hex])
    count = db.insert_events(rows, batch)
    if count == len(rows):
        return rows
    if count == 0:
        db.run("DELETE FROM event_batches WHERE number = ?", [batch])
        return []
    new = set(db.run('SELECT "time", sender, id FROM events WHERE batch = ?', [batch]))
    return [row for row in rows if row[:3] in new]
