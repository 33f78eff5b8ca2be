"""Copies a store out of, and into, a SQL engine. It asks for columns, so any version will do."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ingest.store import schema
from ingest.store.copying.interface import Table
from ingest.store.engine import Engine, Transaction, marks
from ingest.store.rows import Row, quoted

ROWS_PER_STEP = 500
# With the columns that put each in order. Batches come before the events that name them.
TABLES = {
    "event_batches": ("number",),
    "events": ("time", "sender", "id"),
    "event_rollups": ("rollup", "bucket", "owner", "digest"),
    "event_tallies": ("hour", "sender", "tenant", "source", "outcome", "cause"),
    "event_revisions": ("id",),
}
_VERSIONS = "event_store_versions"


@dataclass(frozen=True)
class Catalogue:
    columns_of: str
    # Without statistics, PostgreSQL may sort a whole new table for each page that is read.
    after_loading: str = ""


SQLITE = Catalogue("SELECT name FROM pragma_table_info(?)")
POSTGRES = Catalogue(
    "SELECT column_name::text FROM information_schema.columns "
    "WHERE table_schema = current_schema() AND table_name = ?",
    "ANALYZE {}",
)


class SqlCopier:
    reshaped: Collection[str] = ()

    def __init__(self, engine: Engine, catalogue: Catalogue) -> None:
        self._engine = engine
        self._catalogue = catalogue

    def takes(self, table: str) -> bool:
        return table in TABLES

    def version(self) -> int:
        with self._engine.writing() as db:
            if not self._columns(db, _VERSIONS):
                return 0
            return int(db.run(f"SELECT COALESCE(MAX(version), 0) FROM {_VERSIONS}")[0][0])

    def is_empty(self) -> bool:
        with self._engine.writing() as db:
            present = [name for name in TABLES if self._columns(db, name)]
            return not any(db.run(f"SELECT 1 FROM {name} LIMIT 1") for name in present)

    @contextmanager
    def snapshot(self) -> Iterator[Iterable[Table]]:
        with self._engine.reading() as db:
            # Both engines take the snapshot at the first read.
            pending: dict[int, str] = dict(db.run("SELECT number, id FROM event_batches"))
            found = {name: self._columns(db, name) for name in TABLES}
            yield [_table(db, name, columns, pending) for name, columns in found.items() if columns]

    def clear(self) -> None:
        with self._engine.writing() as db:
            for name in (*TABLES, _VERSIONS):
                db.run(f"DROP TABLE IF EXISTS {name}")

    def load(self, version: int, tables: Iterable[Table]) -> None:
        schema.migrate(self._engine, version)
        for table in tables:
            rows = iter(table.rows)
            if table.name == "events":
                rows = self._numbered(table)
            marked = marks(len(table.columns))
            sql = f"INSERT INTO {table.name} ({quoted(table.columns)}) VALUES ({marked})"
            while some := [tuple(row) for row in islice(rows, ROWS_PER_STEP)]:
                with self._engine.writing(_times(table, some)) as db:
                    db.run_many(sql, some)
            if self._catalogue.after_loading:
                with self._engine.writing() as db:
                    db.run(self._catalogue.after_loading.format(table.name))

    def close(self) -> None:
        self._engine.close()

    def _columns(self, db: Transaction, table: str) -> list[str]:
        return sorted(name for (name,) in db.run(self._catalogue.columns_of, [table]))

    def _numbered(self, events: Table) -> Iterator[Sequence[Any]]:
        with self._engine.reading() as db:
            numbers: dict[str, int] = dict(db.run("SELECT id, number FROM event_batches"))
        at = events.columns.index("batch")
        # No batch is ever given the number 0.
        return ((*row[:at], numbers.get(row[at], 0), *row[at + 1 :]) for row in events.rows)


def _table(db: Transaction, name: str, columns: list[str], pending: dict[int, str]) -> Table:
    if name == "event_batches":
        columns.remove("number")
    rows = _rows(db, name, columns)
    if name == "events":
        at = columns.index("batch")
        rows = ((*row[:at], pending.get(row[at], ""), *row[at + 1 :]) for row in rows)
    return Table(name, columns, rows)


def _rows(db: Transaction, name: str, columns: Sequence[str]) -> Iterator[Row]:
    key, width = quoted(TABLES[name]), len(TABLES[name])
    after: Row = ()
    while True:
        # The first column alone is what lets PostgreSQL skip the partitions that are done.
        where = f'"{TABLES[name][0]}" >= ? AND ({key}) > ({marks(width)})' if after else "TRUE"
        rows = db.run(
            f"SELECT {key}, {quoted(columns)} FROM {name} WHERE {where} "
            f"ORDER BY {', '.join(map(str, range(1, width + 1)))} LIMIT {ROWS_PER_STEP}",
            [*after[:1], *after],
        )
        yield from (row[width:] for row in rows)
        if len(rows) < ROWS_PER_STEP:
            return
        after = rows[-1][:width]


def _times(table: Table, rows: Sequence[Row]) -> list[int]:
    if table.name != "events":
        return []
    at = table.columns.index("time")
    return [row[at] for row in rows]
