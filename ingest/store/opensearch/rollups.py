"""Rollups are recomputed, never added to, so doing it again does no harm.

One document holds all the rows of a tenant's minute, made from its events, or of its hour, made
from its minutes. It is replaced only if it has not changed since before the counting began, so a
slow count never overwrites a later one. Expired events cannot be counted again, and have rows of
their own, which are carried over.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from operator import add

from ingest.store import cuts
from ingest.store.cuts import BASE_FIELDS, CUTS, Cut
from ingest.store.interface import OVERFLOW
from ingest.store.opensearch.cluster import (
    CONFLICT,
    Change,
    Cluster,
    Json,
    attempts,
    if_unchanged,
    unavailable,
)
from ingest.store.opensearch.documents import HOUR, MINUTE, cell_of, hour_of, start_of
from ingest.store.opensearch.indices import Indices
from ingest.store.opensearch.queries import all_of, among, equal, none_of
from ingest.store.opensearch.sums import Sum, sums
from ingest.store.rollups import MEASURES

# From the old documents by cell, to the new.
Recount = Callable[[dict[str, Json]], dict[str, Json]]

_CELLS_PER_STEP = 500
_FIELDS = {cut.rollup(width): cut.fields for cut in CUTS for width in cut.widths}


class Rollups:
    def __init__(self, cluster: Cluster, indices: Indices) -> None:
        self._cluster, self._indices = cluster, indices

    def recompute(self, cells: Collection[str]) -> None:
        self._replace(cells, partial(self._minutes, going=[]))
        self._replace(set(map(hour_of, cells)), self._hours)

    def carry(self, going: Sequence[Json]) -> None:
        """Count these events as expired, before they are deleted. No total changes."""
        self._replace(
            {hit["_source"]["cell"] for hit in going}, partial(self._minutes, going=going)
        )

    def count(self, cells: Collection[str]) -> dict[str, list[Json]]:
        """The rows that the stored events of these minutes make, with none gathered."""
        return self._count(self._indices.at(set(map(start_of, cells))), among("cell", cells))

    def start(self, expired: dict[str, Json]) -> None:
        """For a copied store. Each minute comes with its `carried` and `leaving`, if it has any."""
        self._replace(expired, lambda old: self._minutes({c: expired[c] for c in old}, going=[]))
        self._replace(set(map(hour_of, expired)), self._hours)

    def _replace(self, cells: Collection[str], recount: Recount) -> None:
        ordered = sorted(cells)
        for start in range(0, len(ordered), _CELLS_PER_STEP):
            waiting = ordered[start : start + _CELLS_PER_STEP]
            for _ in attempts():
                if not (waiting := self._try_replacing(waiting, recount)):
                    break
            else:
                raise unavailable("its rollups keep changing")

    def _try_replacing(self, cells: Sequence[str], recount: Recount) -> list[str]:
        """Return the cells that another changed meanwhile."""
        places = [{"_index": self._cluster.rollups, "_id": cell} for cell in cells]
        found = self._cluster.get(places, ["carried", "leaving"])
        old = {cell: (hit or {}).get("_source", {}) for cell, hit in zip(cells, found, strict=True)}
        new = recount(old)
        changes = [
            Change("index", if_unchanged(hit), new[cell])
            if hit
            else Change("create", place, new[cell])
            for cell, place, hit in zip(cells, places, found, strict=True)
        ]
        results = self._cluster.bulk(changes, [CONFLICT])
        return [result["_id"] for result in results if result["status"] == CONFLICT]

    def _minutes(self, old: dict[str, Json], going: Sequence[Json]) -> dict[str, Json]:
        index, own = self._indices.at(set(map(start_of, old))), among("cell", old)
        # Events that are counted as expired and have yet to be deleted.
        leaving = self._still_there(index, [e for d in old.values() for e in d.get("leaving", ())])
        fresh = [hit for hit in going if hit["_id"] not in leaving]
        leaving |= {hit["_id"]: hit["_source"] for hit in fresh}
        staying = self._count(index, all_of(own, none_of(among("_id", leaving))))
        expiring = {}
        if fresh:
            expiring = self._count(index, all_of(own, among("_id", [hit["_id"] for hit in fresh])))
        documents = {}
        for cell, before in old.items():
            carried = _capped([*before.get("carried", ()), *expiring.get(cell, ())])
            rows = _capped(staying.get(cell, ())) + [row | {"expired": True} for row in carried]
            documents[cell] = _document(cell, MINUTE, rows) | {
                "hour": hour_of(cell),
                "carried": carried,
                "leaving": [[key, e["batch"]] for key, e in leaving.items() if e["cell"] == cell],
            }
        return documents

    def _still_there(self, index: str, listed: Sequence[tuple[str, str]]) -> dict[str, Json]:
        """The batch tells an event from the same one sent again after it had expired."""
        batches = dict(listed)
        if not batches:
            return {}
        order = ["time", "sender", "id"]
        hits = self._cluster.hits(index, among("_id", batches), order, _source=["batch", "cell"])
        return {h["_id"]: h["_source"] for h in hits if h["_source"]["batch"] == batches[h["_id"]]}

    def _count(self, index: str, query: Json) -> dict[str, list[Json]]:
        rows: dict[str, list[Json]] = defaultdict(list)
        for cut in CUTS:
            fields = (*BASE_FIELDS, *cut.fields)
            for found in sums(self._cluster, index, query, fields, cut.widths[-1]):
                cell = cell_of(found.bucket, MINUTE, found.key[0])
                rows[cell] += [_row(cut, width, found) for width in cut.widths if width < HOUR]
        return rows

    def _hours(self, old: dict[str, Json]) -> dict[str, Json]:
        rows = defaultdict(list)
        for cut, found in self._sums_of_minutes(among("hour", old)):
            row = _row(cut, HOUR, found._replace(key=found.key[:-1]))
            rows[cell_of(found.bucket, HOUR, found.key[0])].append(
                row | {"overflow": True} if found.key[-1] else row
            )
        return {cell: _document(cell, HOUR, _capped(rows[cell])) for cell in old}

    def _sums_of_minutes(self, query: Json) -> Iterator[tuple[Cut, Sum]]:
        for cut in CUTS:
            fields = (*BASE_FIELDS, *cut.fields, "overflow")
            own = equal("rows.rollup", cut.rollup(MINUTE))
            for found in sums(self._cluster, self._cluster.rollups, query, fields, HOUR, own):
                yield cut, found


def _row(cut: Cut, width: int, found: Sum) -> Json:
    names = (*BASE_FIELDS, *cut.fields, *MEASURES)
    values = zip(names, (*found.key, *found.amounts), strict=True)
    place = {"rollup": cut.rollup(width), "time": found.bucket - found.bucket % width}
    return place | {name: value for name, value in values if value}


def _document(cell: str, width: int, rows: Sequence[Json]) -> Json:
    """An empty one is written too, so that a slower count finds that something has changed."""
    document = {"time": start_of(cell), "width": width, "rows": rows}
    overflowed = sorted({row["rollup"] for row in rows if "overflow" in row})
    tenant = {"tenant": rows[0].get("tenant", "")} if rows else {}
    return document | tenant | {"overflowed": overflowed}


def _capped(rows: Iterable[Json]) -> list[Json]:
    """One tenant's rows, with the smallest gathered wherever a bucket has too many."""
    buckets = defaultdict(list)
    for row in _merged(rows):
        buckets[row["rollup"], row["time"], row.get("fleet"), "overflow" in row].append(row)
    kept = []
    for (rollup, *_), some in buckets.items():
        some.sort(key=lambda row: -row["events"])
        lost = dict.fromkeys(_FIELDS[rollup], OVERFLOW) | {"overflow": True}
        kept += some[: cuts.MAX_ROWS] + [row | lost for row in some[cuts.MAX_ROWS :]]
    return _merged(kept)


def _merged(rows: Iterable[Json]) -> list[Json]:
    totals: dict[frozenset[tuple[str, object]], list[int]] = {}
    for row in rows:
        key = frozenset(item for item in row.items() if item[0] not in MEASURES)
        amounts = [row.get(name, 0) for name in MEASURES]
        totals[key] = list(map(add, totals[key], amounts)) if key in totals else amounts
    return [
        dict(key) | {name: amount for name, amount in zip(MEASURES, amounts, strict=True) if amount}
        for key, amounts in totals.items()
    ]
