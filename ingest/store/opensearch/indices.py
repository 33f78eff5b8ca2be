"""An index for each UTC day. Events far from now share one, so that absurd times make no more.

An id is unique only within an index, and days move in and out of nearness. So an event is looked
for in the other of its two places before it is created.
"""

import time
from collections.abc import Collection, Sequence
from datetime import datetime

from ingest.store.opensearch.cluster import MISSING, Cluster, Json, place_of
from ingest.store.opensearch.documents import document_id
from ingest.store.opensearch.queries import present, within
from ingest.store.opensearch.schema import create_index
from ingest.store.rows import DAY, Row, from_micros, to_micros

_DAYS_BEHIND = 100
_DAYS_AHEAD = 2
# More would not fit in a request's first line.
_MOST_NAMED = 32


class Indices:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._stem = f"{cluster.address.prefix}-events-"
        self._shared = f"{self._stem}other"
        self.all = f"{self._stem}*"
        self._made: set[str] = set()
        self._days_unshared: set[int] = set()

    def between(self, start: int, end: int) -> str:
        return self._of_days(range(start // DAY, (end - 1) // DAY + 1))

    def at(self, times: Collection[int]) -> str:
        return self._of_days({micros // DAY for micros in times})

    def places(self, rows: Sequence[Row]) -> list[Json]:
        """Where each event is, or is to be created."""
        today, homes, others = _today(), {}, {}
        for day in {row[0] // DAY for row in rows}:
            is_near = -_DAYS_BEHIND <= day - today <= _DAYS_AHEAD
            homes[day] = self._ready(self._daily(day) if is_near else self._shared)
            if not is_near:
                others[day] = self._daily(day)
            elif self._is_shared(day, today):
                others[day] = self._shared
        places = [{"_index": homes[row[0] // DAY], "_id": document_id(row)} for row in rows]
        elsewhere = [
            place | {"_index": others[row[0] // DAY]}
            for row, place in zip(rows, places, strict=True)
            if row[0] // DAY in others
        ]
        found = {each["_id"]: each for each in self._cluster.get(elsewhere, ["batch"]) if each}
        return [place_of(found.get(place["_id"], place)) for place in places]

    def possible_places(self, row: Row) -> list[Json]:
        names = self._daily(row[0] // DAY), self._shared
        return [{"_index": name, "_id": document_id(row)} for name in names]

    def drop_empty(self, before: datetime) -> None:
        """Only those that take no new events: none could be kept out between count and drop."""
        first_kept = self._daily(min(to_micros(before) // DAY, _today() - _DAYS_BEHIND - 1))
        for name in self._cluster.call("GET", f"{self.all}/_settings/index.uuid"):
            if name < first_kept and not any(self._cluster.hits(name, present("time"), [], 1)):
                self._cluster.call("DELETE", name, allow=[MISSING])
                self._made.discard(name)

    def _of_days(self, days: Collection[int]) -> str:
        if len(days) > _MOST_NAMED:
            return self.all
        # A pattern may match nothing. A name may not, unless lost shards are ignored as well.
        return ",".join(f"{name}*" for name in (self._shared, *map(self._daily, days)))

    def _daily(self, day: int) -> str:
        return f"{self._stem}{from_micros(day * DAY).date().isoformat()}"

    def _ready(self, name: str) -> str:
        if name not in self._made:
            create_index(self._cluster, name)
            self._made.add(name)
        return name

    def _is_shared(self, day: int, today: int) -> bool:
        if day in self._days_unshared:
            return False
        span = within("time", (day * DAY, (day + 1) * DAY))
        found = any(self._cluster.hits(f"{self._shared}*", span, [], 1))
        # At the edge of nearness, a node with another clock may still be adding to it.
        if not found and -_DAYS_BEHIND < day - today < _DAYS_AHEAD:
            self._days_unshared.add(day)
        return found


def _today() -> int:
    return int(time.time()) // 86_400
