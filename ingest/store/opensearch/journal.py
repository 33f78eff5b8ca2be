"""What stands in for transactions: a batch's entry is written before its events, which name it.

An entry moves one way, each step only if no other came first:

    open -> ready -> folded -> deleted, once its rollups are recomputed
         -> void

Only a ready batch is folded, and no event joins or leaves it. A void one never is: its events
are moved to a new batch. It is remembered for a day, as its writer may be slow rather than dead.
"""

import time
import uuid
from collections.abc import Collection, Sequence
from enum import StrEnum

from ingest.store.opensearch.cluster import CONFLICT, MISSING, Change, Cluster, Json, if_unchanged
from ingest.store.opensearch.documents import MINUTE, start_of
from ingest.store.opensearch.queries import all_of, among, below, by_value, equal, none_of, within


class State(StrEnum):
    OPEN = "open"
    READY = "ready"
    FOLDED = "folded"
    VOID = "void"


class Journal:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def open(
        self, cells: Sequence[Collection[str]], state: State = State.OPEN, ids: Sequence[str] = ()
    ) -> list[Json]:
        """An entry for each set of cells, whose rollups are not used until it is gone."""
        changes = [
            Change(
                "create",
                self._place(batch),
                {
                    "state": state,
                    "opened": _now(),
                    "cells": sorted(some),
                    "minutes": sorted(set(map(start_of, some))),
                },
            )
            for some, batch in zip(cells, ids or [uuid.uuid4().hex for _ in cells], strict=True)
        ]
        made = zip(changes, self._cluster.bulk(changes), strict=True)
        return [result | {"_source": change.body} for change, result in made]

    def move(self, entries: Sequence[Json], state: State) -> list[bool]:
        """Say which were still as they had been read."""
        changes = [
            Change("index", if_unchanged(e), e["_source"] | {"state": state}) for e in entries
        ]
        return [each["status"] != CONFLICT for each in self._cluster.bulk(changes, [CONFLICT])]

    def delete(self, entries: Sequence[Json]) -> None:
        changes = [Change("delete", if_unchanged(entry)) for entry in entries]
        self._cluster.bulk(changes, [MISSING, CONFLICT])

    def get(self, batches: Collection[str], *states: State) -> list[Json]:
        found = self._cluster.get([self._place(batch) for batch in batches])
        return [entry for entry in found if entry and entry["_source"]["state"] in states]

    def oldest(self, *states: State, limit: int | None = None, seconds: float = 0) -> list[Json]:
        """Entries in these states that were opened at least so long ago."""
        aged = [below("opened", _now() - int(seconds * 1e6))] if seconds else []
        query = all_of(among("state", states), *aged)
        index = self._cluster.journal
        return list(self._cluster.hits(index, query, ["_seq_no"], limit, seq_no_primary_term=True))

    def unsettled_minutes(self, start: int, end: int) -> list[int]:
        """Those whose rollups may be behind their events."""
        first = start - start % MINUTE
        query = all_of(within("minutes", (first, end)), none_of(equal("state", State.VOID)))
        found = self._cluster.groups(self._cluster.journal, query, {"start": by_value("minutes")})
        return [group["key"]["start"] for group in found]

    def _place(self, batch: str) -> Json:
        return {"_index": self._cluster.journal, "_id": batch}


def age(entry: Json) -> float:
    """In seconds. One from the future counts as old, so that a wrong clock holds nothing up."""
    opened: int = entry["_source"]["opened"]
    return abs(_now() - opened) / 1e6


def _now() -> int:
    return time.time_ns() // 1000
