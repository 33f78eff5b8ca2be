"""SQLite as the engine: one file, written ahead, synced at every commit."""

import fcntl
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from ingest.store.engine import Transaction, marks
from ingest.store.interface import StoreUnavailable
from ingest.store.room import require_room
from ingest.store.rows import ROW_COLUMNS, Row, quoted

_BUSY_SECONDS = 20
# Commits share many pages, of rollups and indexes. These let a commit write each once, and several
# commits share a checkpoint.
_SETTINGS = """
    PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864;
    PRAGMA cache_spill=8000; PRAGMA wal_autocheckpoint=8000
"""


def wipe_deleted(run: Callable[[str], Sequence[Row]]) -> None:
    """`secure_delete` would not do: it misses the copies that are left when a page is split."""
    run("VACUUM")
    [(busy, _, _)] = run("PRAGMA wal_checkpoint(TRUNCATE)")
    if busy:
        raise StoreUnavailable("A long read keeps old text in the write-ahead log; try again.")


class _Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def run(self, sql: str, params: Sequence[Any] = ()) -> list[Row]:
        return self._connection.execute(sql, params).fetchall()

    def run_many(self, sql: str, rows: Sequence[Row]) -> None:
        self._connection.executemany(sql, rows)

    def insert_events(self, rows: Sequence[Row], batch: int) -> int:
        sql = (
            f"INSERT INTO events ({quoted(ROW_COLUMNS)}, batch) "
            f"VALUES ({marks(len(ROW_COLUMNS))}, {batch:d}) ON CONFLICT DO NOTHING"
        )
        return self._connection.executemany(sql, rows).rowcount


class SqliteEngine:
    dialect: Mapping[str, str] = {
        "text": "TEXT NOT NULL",
        "key": "TEXT NOT NULL",
        "bytes": "BLOB",
        "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
        "partitioned": "",
        "clustered": "WITHOUT ROWID",
        # So that a credential's events are found and counted from the index alone.
        "of_redacted": ", redaction, redactions, tenant, decision, bytes_out, bytes_in",
    }

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: deque[sqlite3.Connection] = deque()

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    def writing(self, times: Sequence[int] = ()) -> AbstractContextManager[Transaction]:
        if times:
            require_room(self._path)
        return self._transaction("BEGIN IMMEDIATE")

    def revising(self) -> AbstractContextManager[Transaction]:
        return self.writing()

    def purge(self) -> bool:
        with self._transaction("") as db:
            wipe_deleted(db.run)
        return True

    def release_space(self, before: datetime) -> None:
        """New events take the pages that old ones have left."""

    @contextmanager
    def migrating(self) -> Iterator[Transaction]:
        # Switching to WAL does not wait for a busy database, so racers queue on a lock of ours.
        with Path(f"{self._path}-migrating").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with self._transaction("PRAGMA journal_mode=WAL; BEGIN IMMEDIATE") as db:
                yield db

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        try:
            connection = self._connection()
            try:
                connection.executescript(begin)
                yield _Transaction(connection)
                connection.commit()
            except BaseException:
                connection.close()  # Which rolls back, whatever state it is in.
                raise
            self._idle.append(connection)
        except sqlite3.OperationalError as error:
            raise StoreUnavailable(f"The event store is unavailable: {error}.") from error

    def _connection(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            connection = sqlite3.connect(
                self._path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            connection.executescript(_SETTINGS)
            return connection
