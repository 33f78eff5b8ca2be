"""Reads events with their salts, for sealing and export."""

from collections.abc import Collection, Iterator

from ingest.store.conditions import Condition, between, matching, time_range
from ingest.store.engine import Engine, marks
from ingest.store.interface import Filter
from ingest.store.rows import RECORD_COLUMNS, quoted, to_record
from sandwatch.evidence.seals import Record
from trust.scope import Scope

ROWS_PER_READ = 1000

_COLUMNS = quoted(RECORD_COLUMNS)
_TIMES_PER_QUERY = 500


def scan(engine: Engine, scope: Scope, where: Filter) -> Iterator[Record]:
    start, end = time_range(where)
    wanted, after = matching(scope, where), Condition("TRUE")
    while True:
        condition = wanted & after & between("time", start, end)
        with engine.reading() as db:
            rows = db.run(
                f"SELECT {_COLUMNS} FROM events WHERE {condition.sql} "
                'ORDER BY "time", sender, id LIMIT ?',
                [*condition.params, ROWS_PER_READ],
            )
        yield from map(to_record, rows)
        if len(rows) < ROWS_PER_READ:
            return
        start, after = rows[-1][0], Condition('("time", sender, id) > (?, ?, ?)', rows[-1][:3])


def at(engine: Engine, scope: Scope, times: Collection[int]) -> list[tuple[Record, bool]]:
    ordered, wanted = sorted(set(times)), matching(scope, Filter())
    found = []
    with engine.reading() as db:
        for start in range(0, len(ordered), _TIMES_PER_QUERY):
            some = ordered[start : start + _TIMES_PER_QUERY]
            found += db.run(
                f"SELECT {_COLUMNS}, EXISTS (SELECT 1 FROM event_batches WHERE number = batch) "
                f'FROM events WHERE "time" IN ({marks(len(some))}) AND {wanted.sql}',
                [*some, *wanted.params],
            )
    return [(to_record(row), bool(row[-1])) for row in found]
