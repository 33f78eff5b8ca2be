"""Rollups for events that have just been loaded into a cluster.

The cluster counts its own events again. What it has to be told is the share of those that have
expired, which for a SQL store is its rollups less the events that it still has.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import add, sub

import msgspec

from ingest.store.cuts import BASE_FIELDS, CUTS
from ingest.store.interface import OVERFLOW
from ingest.store.opensearch.cluster import Cluster, Json
from ingest.store.opensearch.documents import HOUR, MINUTE, cell_of, term
from ingest.store.opensearch.indices import Indices
from ingest.store.opensearch.queries import all_of, present
from ingest.store.opensearch.rollups import Rollups
from ingest.store.opensearch.sums import sums
from ingest.store.rollups import MEASURES
from trust.errors import Conflict

# The batch of every event that was folded before it came here.
FOLDED = "loaded"

_CELLS_PER_STEP = 100
_CUTS = {cut.rollup(width): (cut, width) for cut in CUTS for width in cut.widths}
_NOTHING = [0] * len(MEASURES)

Key = frozenset[tuple[str, object]]


class Rebuild:
    def __init__(self, cluster: Cluster, indices: Indices) -> None:
        self._cluster, self._rollups = cluster, Rollups(cluster, indices)
        # Rows have to be regrouped by cell, on disk. The file has no name, and goes with us.
        self._sorter = sqlite3.connect("")
        self._sorter.executescript(
            "CREATE TABLE cells (cell TEXT PRIMARY KEY, expired BLOB);"
            "CREATE TABLE totals (cell TEXT, row BLOB); CREATE INDEX by_cell ON totals (cell)"
        )
        # By rollup and tenant.
        self._expected: dict[tuple[str, ...], Sequence[int]] = defaultdict(lambda: _NOTHING)

    def add_cells(self, cells: Iterable[str]) -> None:
        sql = "INSERT OR IGNORE INTO cells (cell) VALUES (?)"
        self._sorter.executemany(sql, [(cell,) for cell in cells])

    def add_totals(self, given: Iterable[Json]) -> None:
        """Rows of a SQL store's rollups. Hours are left out, as they are made from minutes."""
        rows = [_row(each) for each in given if _CUTS[each["rollup"]][1] < HOUR]
        cells = [cell_of(row["time"], MINUTE, row.get("tenant", "")) for row in rows]
        self.add_cells(cells)
        pairs = zip(cells, map(msgspec.json.encode, rows), strict=True)
        self._sorter.executemany("INSERT INTO totals VALUES (?, ?)", pairs)
        self._expect(rows)

    def add_expired(self, given: Iterable[Json]) -> None:
        for each in given:
            leaving = [[name, FOLDED] for name in msgspec.json.decode(each["leaving"])]
            expired = {"carried": msgspec.json.decode(each["carried"]), "leaving": leaving}
            values = each["cell"], msgspec.json.encode(expired)
            self._sorter.execute("INSERT OR REPLACE INTO cells VALUES (?, ?)", values)

    def finish(self) -> None:
        found = self._sorter.execute("SELECT cell, expired FROM cells ORDER BY cell")
        while some := found.fetchmany(_CELLS_PER_STEP):
            expired = {cell: msgspec.json.decode(text or "{}") for cell, text in some}
            if self._expected:
                stored = self._rollups.count(expired)
                for cell in expired:
                    expired[cell]["carried"] = _less(self._totals(cell), stored.get(cell, ()))
            self._rollups.start(expired)
        self._check()

    def close(self) -> None:
        self._sorter.close()

    def _totals(self, cell: str) -> list[Json]:
        found = self._sorter.execute("SELECT row FROM totals WHERE cell = ?", [cell])
        return [msgspec.json.decode(row) for (row,) in found]

    def _expect(self, rows: Iterable[Json]) -> None:
        for row in rows:
            cut, width = _CUTS[row["rollup"]]
            for each in (width, HOUR) if width == MINUTE else (width,):
                key = cut.rollup(each), row.get("tenant", "")
                self._expected[key] = list(map(add, self._expected[key], _amounts(row)))

    def _check(self) -> None:
        every_row = all_of(), ("rollup", "tenant"), 0, present("rows.rollup")
        made = {s.key: s.amounts for s in sums(self._cluster, self._cluster.rollups, *every_row)}
        for key, amounts in self._expected.items():
            if made.get(key) != amounts:
                raise Conflict(f"The rollup {key[0]} of the source does not agree with its events.")


def _row(given: Json) -> Json:
    """As the cluster has its own: what is empty is left out."""
    fields = (*BASE_FIELDS, *_CUTS[given["rollup"]][0].fields)
    row = {name: term(given[name]) for name in fields} | {name: given[name] for name in MEASURES}
    row["overflow"] = bool(given["overflow"])
    return {"rollup": given["rollup"], "time": given["bucket"]} | {
        n: v for n, v in row.items() if v
    }


def _less(totals: Iterable[Json], stored: Iterable[Json]) -> list[Json]:
    left = {_key(row): _amounts(row) for row in totals}
    for row in stored:
        key, amounts = _key(row), _amounts(row)
        rest = list(map(sub, left.pop(key, _NOTHING), amounts))
        if rest[0] > 0:
            left[key] = rest
        elif any(rest):
            # What the key's own row did not count, the overflow did.
            lost = dict.fromkeys(_CUTS[row["rollup"]][0].fields, OVERFLOW) | {"overflow": True}
            overflow = _key(row | lost)
            left[overflow] = list(map(add, left.get(overflow, _NOTHING), rest))
    return [
        dict(key) | dict(zip(MEASURES, amounts, strict=True))
        for key, amounts in left.items()
        if amounts[0] > 0
    ]


def _key(row: Json) -> Key:
    return frozenset(item for item in row.items() if item[0] not in MEASURES)


def _amounts(row: Json) -> list[int]:
    return [row.get(name, 0) for name in MEASURES]
