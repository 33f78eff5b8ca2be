"""Reads events: pages, scans and the batches that await folding."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ingest.store.conditions import time_range
from ingest.store.cursors import cursor_of, read_cursor
from ingest.store.interface import Filter, Page, PendingBatch
from ingest.store.opensearch.cluster import Cluster, Json
from ingest.store.opensearch.documents import identity_of, record_of
from ingest.store.opensearch.indices import Indices
from ingest.store.opensearch.journal import Journal, State
from ingest.store.opensearch.queries import all_of, among, matching, within
from ingest.store.rows import KEY_FIELDS, Row
from sandwatch.evidence.seals import Record
from trust.errors import Invalid
from trust.scope import Scope


class Reader:
    def __init__(self, cluster: Cluster, indices: Indices, journal: Journal) -> None:
        self._cluster, self._indices, self._journal = cluster, indices, journal

    def page(
        self, scope: Scope, where: Filter, limit: int, cursor: str | None, oldest_first: bool
    ) -> Page:
        if limit < 1:
            raise Invalid("A page holds at least one event.")
        after = {"search_after": read_cursor(cursor)} if cursor else {}
        way = "asc" if oldest_first else "desc"
        found = list(self._matching(scope, where, way=way, limit=limit + 1, **after))
        more = cursor_of(identity_of(found[limit - 1])) if len(found) > limit else None
        return Page([record_of(each).event for each in found[:limit]], more)

    def scan(self, scope: Scope, where: Filter) -> Iterator[Record]:
        return map(record_of, self._matching(scope, where))

    def at(self, scope: Scope, times: Collection[int]) -> list[tuple[Record, bool]]:
        query = all_of(among("time", set(times)), matching(scope, Filter()))
        found = [hit["_source"] for hit in self.hits(self._indices.at(times), query)]
        pending = self.unfolded(found)
        return [(record_of(each), each["batch"] in pending) for each in found]

    def pending_batches(self, limit: int) -> list[PendingBatch]:
        entries = self._journal.oldest(State.READY, limit=limit)
        batches = {entry["_id"]: PendingBatch(entry["_id"], []) for entry in entries}
        if batches:
            index = self._indices.at({m for entry in entries for m in entry["_source"]["minutes"]})
            for hit in self.hits(index, among("batch", batches)):
                batch, record = batches[hit["_source"]["batch"]], record_of(hit["_source"])
                batch.events.append(record.event)
                batch.records.append(record)
        return list(batches.values())

    def find(self, rows: Sequence[Row]) -> dict[Row, Json]:
        """By identity, with what it takes to change them."""
        times, wanted = {row[0] for row in rows}, {row[:3] for row in rows}
        query = all_of(among("time", times), among("id", {row[2] for row in rows}))
        found = self.hits(self._indices.at(times), query, seq_no_primary_term=True)
        return {key: hit for hit in found if (key := identity_of(hit["_source"])) in wanted}

    def unfolded(self, documents: Sequence[Json]) -> set[str]:
        batches = {each["batch"] for each in documents}
        entries = self._journal.get(batches, State.OPEN, State.READY, State.VOID)
        return {entry["_id"] for entry in entries}

    def hits(self, index: str, query: Json, way: str = "asc", **options: Any) -> Iterator[Json]:
        order = [{name: way} for name in KEY_FIELDS]
        return self._cluster.hits(index, query, order, _source={"excludes": ["search"]}, **options)

    def _matching(self, scope: Scope, where: Filter, **options: Any) -> Iterator[Json]:
        span = time_range(where)
        query = all_of(within("time", span), matching(scope, where))
        return (hit["_source"] for hit in self.hits(self._indices.between(*span), query, **options))
