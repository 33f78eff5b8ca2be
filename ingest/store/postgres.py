"""PostgreSQL as the engine: a pool of connections, COPY, and a partition for each day."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from ingest.store.engine import Transaction
from ingest.store.interface import StoreUnavailable
from ingest.store.libpq import LIBPQ_DEFAULTS
from ingest.store.partitions import Partitions, drop_empty
from ingest.store.rows import ROW_COLUMNS, Row, quoted

_WAIT_SECONDS = 5
_MIGRATION_LOCK = int.from_bytes(b"sw.event")
_COLUMNS = quoted(ROW_COLUMNS)

logger = logging.getLogger(__name__)


class _Transaction:
    def __init__(self, cursor: psycopg.Cursor[Row]) -> None:
        self._cursor = cursor

    def run(self, sql: str, params: Sequence[Any] = ()) -> list[Row]:
        self._cursor.execute(_with_psycopg_marks(sql), params)
        return self._cursor.fetchall() if self._cursor.description else []

    def run_many(self, sql: str, rows: Sequence[Row]) -> None:
        self._cursor.executemany(_with_psycopg_marks(sql), rows)

    def insert_events(self, rows: Sequence[Row], batch: int) -> int:
        # COPY cannot skip duplicates, so the rows pass through a table of this connection's own.
        self.run(
            "CREATE TEMPORARY TABLE IF NOT EXISTS arrivals ON COMMIT DELETE ROWS "
            f"AS SELECT {_COLUMNS} FROM events WITH NO DATA"
        )
        with self._cursor.copy(f"COPY arrivals ({_COLUMNS}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        self.run(
            f"WITH moved AS (DELETE FROM arrivals RETURNING *) "
            f"INSERT INTO events ({_COLUMNS}, batch) SELECT {_COLUMNS}, ? FROM moved "
            'ORDER BY "time", sender, id ON CONFLICT DO NOTHING',
            [batch],
        )
        return self._cursor.rowcount


class PostgresEngine:
    dialect: Mapping[str, str] = {
        "text": "TEXT NOT NULL",
        # In the order of code points, as in Python and SQLite, whatever the database's locale.
        "key": 'TEXT COLLATE "C" NOT NULL',
        "bytes": "BYTEA",
        "serial": "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        "partitioned": """PARTITION BY RANGE ("time");
            CREATE TABLE events_default PARTITION OF events DEFAULT""",
        "clustered": "",
        # An entry of an index could not hold a long list of redactions.
        "of_redacted": "",
    }

    def __init__(self, url: str, connections: int = 2) -> None:
        self._partitions = Partitions()
        self._pool: ConnectionPool = ConnectionPool(
            url,
            min_size=1,
            max_size=connections,
            timeout=_WAIT_SECONDS,
            # The pool backs off for as long as it tries, and would be slow to see a recovery.
            reconnect_timeout=_WAIT_SECONDS,
            check=self._check,
            kwargs=LIBPQ_DEFAULTS | conninfo_to_dict(url) | {"client_encoding": "utf8"},
            open=True,
        )

    def reading(self) -> AbstractContextManager[Transaction]:
        # Locked before the snapshot is taken, so that no events change partition under it.
        return self._transaction(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; "
            "LOCK TABLE ONLY events IN ACCESS SHARE MODE"
        )

    def writing(self, times: Sequence[int] = ()) -> AbstractContextManager[Transaction]:
        self._partitions.prepare(times, self._transaction)
        return self._transaction("SET LOCAL lock_timeout = '20s'")

    def revising(self) -> AbstractContextManager[Transaction]:
        # Sooner than the second after which PostgreSQL picks a deadlock's victim.
        return self._transaction("SET LOCAL lock_timeout = '250ms'")

    def purge(self) -> bool:
        # Old rows live on in the write-ahead log, replicas and backups, all out of our reach.
        return False

    def release_space(self, before: datetime) -> None:
        drop_empty(before, self._transaction)

    def migrating(self) -> AbstractContextManager[Transaction]:
        return self._transaction(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")

    def close(self) -> None:
        self._pool.close()

    def _check(self, connection: psycopg.Connection[Any]) -> None:
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.OperationalError:
            # After a restart all are dead, and the pool would pause longer after finding each.
            self._pool.check()
            raise

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[Transaction]:
        try:
            with self._pool.connection() as connection, connection.cursor() as cursor:
                cursor.execute(opening, prepare=False)
                yield _Transaction(cursor)
        except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
            # The message can name hosts and accounts, which are not for senders to read.
            logger.warning("The event store is unavailable: %s", error)
            raise StoreUnavailable("The event store is unavailable; try again.") from error


def _with_psycopg_marks(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")
