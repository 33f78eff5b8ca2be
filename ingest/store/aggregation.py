"""Totals from the widest rollups that fit, and from events for whatever is left."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from ingest.store.conditions import Condition, as_text, between, during, matching, time_range
from ingest.store.cuts import BASE_FIELDS, Cut, cut_with
from ingest.store.engine import Transaction
from ingest.store.interface import Filter, Group, Totals
from ingest.store.rollups import HALF_BITS, LOW_HALF, MEASURES
from ingest.store.rows import MICROSECOND, Row, from_micros
from trust.errors import Invalid
from trust.scope import Scope

_EVENT_MEASURES = (
    "1",
    f"bytes_out >> {HALF_BITS}",
    f"bytes_out & {LOW_HALF}",
    f"bytes_in >> {HALF_BITS}",
    f"bytes_in & {LOW_HALF}",
)


class Aggregation:
    def __init__(
        self, scope: Scope, where: Filter, group_by: Sequence[str], bucket: timedelta | None
    ) -> None:
        self._bucket = width_of(bucket)
        self._keys = [as_text(field) for field in group_by]
        self._where, self._range = where, time_range(where)
        self._matching = matching(scope, where)
        filtered = {*where.equals, *where.excludes}
        self._cut = None if where.text else cut_with({*filtered, *group_by})
        # An overflow row has lost the cut's own fields, so a filter on those cannot judge it.
        self._avoids_overflow = not filtered.issubset(BASE_FIELDS)
        self._matching_base = matching(scope, _on_base_fields(where))

    def run(self, db: Transaction) -> list[Group]:
        if self._cut is None:
            rows = self._from_events(db, *self._range)
        else:
            widths = [width for width in self._cut.widths if self._bucket % width == 0]
            rows = list(self._cover(db, self._cut, widths, *self._range))
        return groups_of(rows, self._bucket)

    def _cover(
        self, db: Transaction, cut: Cut, widths: Sequence[int], start: int, end: int
    ) -> Iterator[Row]:
        if start >= end:
            return
        if not widths:
            yield from self._from_events(db, start, end)
            return
        width, *finer = widths
        rollup = Condition('"rollup" = ?', [cut.rollup(width)])
        done = start
        for first, last in self._stretches(db, rollup, width, start, end):
            yield from self._cover(db, cut, finer, done, first)
            condition = rollup & between("bucket", first, last)
            yield from self._select(db, "event_rollups", "bucket", MEASURES, condition)
            done = last
        yield from self._cover(db, cut, finer, done, end)

    def _stretches(
        self, db: Transaction, rollup: Condition, width: int, start: int, end: int
    ) -> list[tuple[int, int]]:
        """The runs of whole buckets that the rollup can answer for."""
        first, last = start + -start % width, end - end % width
        holes = []
        if self._avoids_overflow and first < last:
            among = rollup & between("bucket", first, last) & self._matching_base
            sql = f"SELECT DISTINCT bucket FROM event_rollups WHERE overflow = 1 AND {among.sql}"
            holes = sorted(bucket for (bucket,) in db.run(sql, among.params))
        runs = zip([first, *(hole + width for hole in holes)], [*holes, last], strict=True)
        return [run for run in runs if run[0] < run[1]]

    def _from_events(self, db: Transaction, start: int, end: int) -> list[Row]:
        span = during(self._where, start, end)
        return self._select(db, "events", '"time"', _EVENT_MEASURES, span)

    def _select(
        self, db: Transaction, table: str, time: str, measures: Sequence[str], span: Condition
    ) -> list[Row]:
        width = self._bucket
        # SQL's remainder takes the sign of a time before 1970.
        bucket = f"{time} - ({time} % {width} + {width}) % {width}" if width else "0"
        groups = [bucket, *self._keys, "decision"]
        sums = [f"COALESCE(SUM({measure}), 0)" for measure in measures]
        positions = ", ".join(str(index + 1) for index in range(len(groups)))
        condition = span & self._matching
        return db.run(
            f"SELECT {', '.join(groups + sums)} FROM {table} "
            f"WHERE {condition.sql} GROUP BY {positions}",
            condition.params,
        )


def width_of(bucket: timedelta | None) -> int:
    """In microseconds; 0 for no buckets."""
    if bucket is not None and not timedelta(0) < bucket <= timedelta(days=36_500):
        raise Invalid("A bucket is longer than zero and at most a century.")
    return bucket // MICROSECOND if bucket else 0


def groups_of(rows: Sequence[Row], width: int) -> list[Group]:
    """Each row is a bucket, a key, a decision and the MEASURES."""
    totals: dict[Row, Totals] = defaultdict(Totals)
    for row in rows:
        *group, decision = row[: -len(MEASURES)]
        events, out_high, out_low, in_high, in_low = map(int, row[-len(MEASURES) :])
        totals[tuple(group)] += Totals(
            events=events,
            allowed=events if decision == "allow" else 0,
            denied=events if decision == "deny" else 0,
            bytes_out=(out_high << HALF_BITS) + out_low,
            bytes_in=(in_high << HALF_BITS) + in_low,
        )
    return [
        Group(group[1:], from_micros(group[0]) if width else None, totals[group])
        for group in sorted(totals)
    ]


def _on_base_fields(where: Filter) -> Filter:
    equals, excludes = (
        {field: values for field, values in tests.items() if field in BASE_FIELDS}
        for tests in (where.equals, where.excludes)
    )
    return replace(where, equals=equals, excludes=excludes)
