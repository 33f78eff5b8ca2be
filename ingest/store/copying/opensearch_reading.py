"""A cluster's store as tables, read from points in time."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import msgspec

from ingest.store.copying.interface import EXPIRED_ROLLUPS, Table
from ingest.store.interface import StoreUnavailable
from ingest.store.opensearch.cluster import Cluster, Json, unavailable
from ingest.store.opensearch.documents import MINUTE, cell_of, record_of
from ingest.store.opensearch.indices import Indices
from ingest.store.opensearch.journal import Journal, State
from ingest.store.opensearch.queries import all_of, equal, present
from ingest.store.rows import KEY_FIELDS, NUMBER_FIELDS, ROW_COLUMNS, to_row

_EVENT_COLUMNS = sorted([*ROW_COLUMNS, "batch"])
_TALLY_KEY = ("hour", "sender", "tenant", "source", "outcome", "cause")
_TALLY_COLUMNS = sorted([*_TALLY_KEY, "number", "latest"])
# It has to last while the control data is read, and a killed backup leaves it open for as long.
_KEEP_ALIVE = "2h"


class _PointInTime:
    def __init__(self, cluster: Cluster, pattern: str) -> None:
        self._cluster, self._id = cluster, ""
        if cluster.call("GET", f"{pattern}/_settings/index.uuid"):
            options = {"keep_alive": _KEEP_ALIVE, "allow_partial_pit_creation": "false"}
            path = f"{pattern}/_search/point_in_time"
            self._id = cluster.call("POST", path, None, (), **options)["pit_id"]

    def documents(self, query: Json, order: Sequence[str], size: int = 1000) -> Iterator[Json]:
        pit = {"id": self._id, "keep_alive": _KEEP_ALIVE}
        body = {"pit": pit, "query": query, "sort": order, "size": size, "track_total_hits": False}
        while self._id:
            reply = self._cluster.call("POST", "_search", body)
            if reply["_shards"]["successful"] < reply["_shards"]["total"] or reply["timed_out"]:
                raise unavailable("some shards did not answer")
            hits = reply["hits"]["hits"]
            yield from (hit["_source"] for hit in hits)
            if len(hits) < size:
                return
            body["search_after"] = hits[-1]["sort"]

    def close(self) -> None:
        if self._id:
            with suppress(StoreUnavailable):
                self._cluster.call("DELETE", "_search/point_in_time", {"pit_id": [self._id]})


@contextmanager
def opened_tables(cluster: Cluster) -> Iterator[Iterable[Table]]:
    """Nothing may be folded while it is entered."""
    with ExitStack() as stack:
        points = []
        for pattern in (Indices(cluster).all, f"{cluster.rollups}*", f"{cluster.tallies}*"):
            points.append(_PointInTime(cluster, pattern))
            stack.callback(points[-1].close)
        events, rollups, tallies = points
        # Afterwards, as a batch has its entry before its events. With none, it has been folded.
        entries = Journal(cluster).oldest(State.OPEN, State.READY, State.VOID)
        pending = {entry["_id"] for entry in entries}
        # What has no time only holds the place of a revised event's new id.
        stored = events.documents(present("time"), KEY_FIELDS)
        counts = tallies.documents(all_of(), _TALLY_KEY)
        yield [
            Table("event_batches", ["id"], ([batch] for batch in sorted(pending))),
            Table("events", _EVENT_COLUMNS, (_event(each, pending) for each in stored)),
            Table(EXPIRED_ROLLUPS, ["carried", "cell", "leaving"], _expired(rollups)),
            Table(
                "event_tallies", _TALLY_COLUMNS, ([c[n] for n in _TALLY_COLUMNS] for c in counts)
            ),
            Table("event_revisions", ["findings", "id"], _findings(events)),
        ]


def _event(document: Json, pending: Collection[str]) -> list[Any]:
    values = document | document.get("whole", {})
    if isinstance(values.get("search"), list):
        values["search"] = to_row(record_of(document).event)[ROW_COLUMNS.index("search")]
    if values["batch"] not in pending:
        values["batch"] = ""
    return [values.get(name, None if name in NUMBER_FIELDS else "") for name in _EVENT_COLUMNS]


def _expired(rollups: _PointInTime) -> Iterator[list[str]]:
    has_expired = {"nested": {"path": "rows", "query": present("rows.expired")}}
    query = all_of(equal("width", MINUTE), has_expired)
    for minute in rollups.documents(query, ["time", "tenant"], size=20):
        cell = cell_of(minute["time"], MINUTE, minute["tenant"])
        leaving = [name for name, _ in minute["leaving"]]
        yield [_text(minute["carried"]), cell, _text(leaving)]


def _findings(events: _PointInTime) -> Iterator[list[str]]:
    for each in events.documents(present("findings_id"), KEY_FIELDS):
        bare = each | {"redactions": each["findings"], "excerpt": "", "attributes": ""}
        yield [_text([to_row(record_of(bare).event)]), each["findings_id"]]


def _text(value: object) -> str:
    return msgspec.json.encode(value).decode()
