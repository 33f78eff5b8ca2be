"""Totals from the widest rollups that are up to date, and from events for whatever is left."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from ingest.store.aggregation import groups_of, width_of
from ingest.store.conditions import check_field, time_range
from ingest.store.cuts import BASE_FIELDS, Cut, cut_with
from ingest.store.interface import Filter, Group
from ingest.store.opensearch.cluster import Cluster, Json
from ingest.store.opensearch.documents import HOUR, MINUTE
from ingest.store.opensearch.indices import Indices
from ingest.store.opensearch.journal import Journal
from ingest.store.opensearch.queries import (
    Span,
    all_of,
    among,
    any_of,
    by_value,
    equal,
    matching,
    none_of,
    present,
    within,
)
from ingest.store.opensearch.sums import Sum, sums
from trust.scope import Scope

# A query has at most 1,024 clauses.
MOST_HOLES = 20


class Aggregation:
    def __init__(
        self, scope: Scope, where: Filter, group_by: Sequence[str], bucket: timedelta | None
    ) -> None:
        self._bucket = width_of(bucket)
        self._fields = (*map(check_field, group_by), "decision")
        self._scope, self._where = scope, where
        self._matching = matching(scope, where)
        filtered = {*where.equals, *where.excludes}
        self._cut = None if where.text else cut_with({*filtered, *group_by})
        # An overflow row has lost the cut's own fields, so a filter on those cannot judge it.
        self._avoids_overflow = not filtered.issubset(BASE_FIELDS)
        # Stretches of time by what answers for them. Rollups are by width.
        self._holes: dict[int, list[Span]] = {}
        self._from_events: list[Span] = []
        self._from_rollups: dict[int, list[Span]] = defaultdict(list)
        self._from_expired: dict[int, list[Span]] = defaultdict(list)

    def run(self, cluster: Cluster, indices: Indices, journal: Journal) -> list[Group]:
        span, found = time_range(self._where), list[Sum]()
        widths = [w for w in self._cut.widths if self._bucket % w == 0] if self._cut else []
        if self._cut and widths:
            # Before the rollups are read: an entry goes only after they have caught up with it.
            behind = [(start, start + MINUTE) for start in journal.unsettled_minutes(*span)]
            self._find_holes(cluster, self._cut, behind, span)
        self._cover(widths, *span)
        if self._cut and (self._from_rollups or self._from_expired):
            found += self._rolled_up(cluster, self._cut)
        if spans := self._from_events:
            index = indices.between(min(spans)[0], max(spans)[1])
            query = all_of(within("time", *spans), self._matching)
            found += sums(cluster, index, query, self._fields, self._bucket)
        return groups_of([(s.bucket, *s.key, *s.amounts) for s in found], self._bucket)

    def _find_holes(self, cluster: Cluster, cut: Cut, behind: list[Span], span: Span) -> None:
        full: dict[int, list[Span]] = {HOUR: [], MINUTE: []}
        if self._avoids_overflow:
            query = all_of(
                among("overflowed", map(cut.rollup, cut.widths)),
                within("time", (span[0] - HOUR, span[1])),
                matching(self._scope, Filter()),
            )
            keys = {name: by_value(name) for name in ("time", "width")}
            for group in cluster.groups(cluster.rollups, query, keys):
                start, width = group["key"]["time"], group["key"]["width"]
                full[width].append((start, start + width))
        hours = [(start - start % HOUR, start - start % HOUR + HOUR) for start, _ in behind]
        self._holes = {HOUR: _joined(hours + full[HOUR]), MINUTE: _joined(behind + full[MINUTE])}

    def _cover(self, widths: Sequence[int], start: int, end: int) -> None:
        if start >= end:
            return
        if not widths:
            self._from_events.append((start, end))
            return
        width, *finer = widths
        first, last = start + -start % width, end - end % width
        if first >= last:
            self._cover(finer, start, end)
            return
        self._cover(finer, start, first)
        self._cover(finer, last, end)
        for stretch, is_hole in _split(first, last, self._holes[max(width, MINUTE)]):
            if not is_hole:
                self._from_rollups[width].append(stretch)
            elif width == HOUR:
                self._cover(finer, *stretch)
            else:
                self._from_events.append(stretch)
                self._from_expired[width].append(stretch)

    def _rolled_up(self, cluster: Cluster, cut: Cut) -> Iterator[Sum]:
        documents: list[Json] = []
        rows: list[Json] = []
        expired = [present("rows.expired")]
        for stretches, only in ((self._from_rollups, []), (self._from_expired, expired)):
            for width, spans in stretches.items():
                held = max(width, MINUTE)
                starts = within("time", *((start - start % held, end) for start, end in spans))
                documents.append(all_of(equal("width", held), starts))
                rollup = equal("rows.rollup", cut.rollup(width))
                rows.append(all_of(rollup, within("rows.time", *spans), *only))
        query = all_of(any_of(*documents), matching(self._scope, Filter()))
        judged = [none_of(present("rows.overflow"))] if self._avoids_overflow else []
        wanted = all_of(any_of(*rows), matching(self._scope, self._where, "rows."), *judged)
        return sums(cluster, cluster.rollups, query, self._fields, self._bucket, wanted)


def _joined(spans: Iterable[Span]) -> list[Span]:
    """Close the narrowest gaps until few are left. A hole that is too wide only costs time."""
    ordered = sorted(set(spans))
    gaps = [(ordered[n][0] - ordered[n - 1][1], n) for n in range(1, len(ordered))]
    breaks = sorted(place for gap, place in sorted(gaps)[::-1][: MOST_HOLES - 1] if gap > 0)
    edges = zip([0, *breaks], [*breaks, len(ordered)], strict=True)
    return [(ordered[first][0], ordered[last - 1][1]) for first, last in edges if ordered]


def _split(start: int, end: int, holes: Sequence[Span]) -> Iterator[tuple[Span, bool]]:
    for first, last in holes:
        first, last = max(first, start), min(last, end)
        if first < last:
            if start < first:
                yield (start, first), False
            yield (first, last), True
            start = last
    if start < end:
        yield (start, end), False
