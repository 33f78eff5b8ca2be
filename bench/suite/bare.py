"""The limit: the store's own inserts, of event and rollup rows that were made beforehand."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bench.suite.plan import Plan
from bench.suite.sending import BATCH, Sent
from bench.suite.traffic import Traffic
from ingest.pipeline import Upload, prepare
from ingest.receipts import Report
from ingest.store import schema
from ingest.store.engine import Engine, Transaction
from ingest.store.postgres import PostgresEngine
from ingest.store.rollups import add_to_rollups, cells_of
from ingest.store.rows import Row, to_row
from ingest.store.sqlite import SqliteEngine
from sandwatch.redaction import Redactor
from trust.actors import SYSTEM

_BATCHES_PER_SECOND = 5


class _Commit:
    """Stands in for a transaction while the rollups' rows are made, and keeps them."""

    def __init__(self, body: bytes, redactor: Redactor) -> None:
        events = prepare(Upload(SYSTEM, "native", body), Report(), redactor, None)
        self.rows = sorted(map(to_row, events))
        self.upsert: tuple[str, Sequence[Row]] = ("", ())
        add_to_rollups(self, cells_of(self.rows))

    def run(self, sql: str, params: Sequence[Any] = ()) -> list[Row]:
        """The only question is how many rows each cell has, which is none."""
        return [(*params[start : start + 3], 0) for start in range(0, len(params), 3)]

    def run_many(self, sql: str, rows: Sequence[Row]) -> None:
        self.upsert = sql, rows

    def insert_events(self, rows: Sequence[Row], batch: int) -> int:
        raise TypeError("Rollups insert no events.")

    def replay(self, db: Transaction) -> int:
        sql = "INSERT INTO event_batches (id) VALUES (?) RETURNING number"
        [(batch,)] = db.run(sql, [uuid.uuid4().hex])
        count = db.insert_events(self.rows, batch)
        db.run_many(*self.upsert)
        return count


@contextmanager
def inserting(url: str, plan: Plan) -> Iterator[Callable[[], Sent]]:
    path = url.removeprefix("sqlite:///")
    # SQLite takes one writer at a time. PostgreSQL gets as many as the server gives it.
    writers = 2 if path == url else 1
    engine: Engine = PostgresEngine(url, writers) if path == url else SqliteEngine(Path(path))
    traffic, redactor = Traffic(plan.seed, "live"), Redactor(bytes(32))

    def write(commit: _Commit) -> int:
        with engine.writing([commit.rows[0][0], commit.rows[-1][0]]) as db:
            return commit.replay(db)

    def insert(seconds: float = plan.seconds) -> Sent:
        count = max(int(seconds * _BATCHES_PER_SECOND), 1)
        commits = [_Commit(traffic.live(BATCH), redactor) for _ in range(count)]
        began = time.perf_counter()
        with ThreadPoolExecutor(writers) as threads:
            events = sum(threads.map(write, commits))
        return Sent(events, time.perf_counter() - began)

    with closing(engine):
        schema.migrate(engine)
        insert(plan.seconds / 6)
        yield insert
