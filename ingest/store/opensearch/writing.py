"""Creates events, and finishes the work of writers that did not."""

import time
from collections.abc import Sequence

from ingest.store.opensearch.cluster import (
    CONFLICT,
    Change,
    Cluster,
    Json,
    if_unchanged,
    place_of,
    unavailable,
)
from ingest.store.opensearch.documents import to_document
from ingest.store.opensearch.indices import Indices
from ingest.store.opensearch.journal import Journal, State, age
from ingest.store.opensearch.queries import among, by_value, equal
from ingest.store.rows import Row

# How long a batch may stay open before a resend takes it over, and before the worker does.
# Taking over from a live writer is safe, and only wastes work.
PATIENCE_SECONDS = 3
ABANDONED_SECONDS = 30

_VOID_SECONDS = 86_400
_POLL_SECONDS = 0.05
_MOST_RESCUES = 5


class Writer:
    def __init__(self, cluster: Cluster, indices: Indices, journal: Journal) -> None:
        self._cluster, self._indices, self._journal = cluster, indices, journal

    def write(self, batches: Sequence[Sequence[Row]]) -> list[bool]:
        """Say which rows were new. On return each is durable, and folded or bound to be."""
        documents = [[to_document(row) for row in rows] for rows in batches]
        places = self._indices.places([row for rows in batches for row in rows])
        entries = self._journal.open([{each["cell"] for each in some} for some in documents])
        own = {entry["_id"]: entry for entry in entries}
        stamped = [
            each | {"batch": batch}
            for batch, some in zip(own, documents, strict=True)
            for each in some
        ]
        creations = [Change("create", *pair) for pair in zip(places, stamped, strict=True)]
        results = self._cluster.bulk(creations, [CONFLICT])
        refused = [place_of(result) for result in results if result["status"] == CONFLICT]
        holders = self._batches_of(refused)
        owners = [
            holders.get(place["_id"], each["batch"])
            for place, each in zip(places, stamped, strict=True)
        ]
        # A request that was cut off and repeated meets its own events, perhaps not yet replicated.
        repeated = own.keys() & holders.values()
        used = set(owners)
        complete = [own[batch] for batch in own if batch in used and batch not in repeated]
        is_closed = all(self._journal.move(complete, State.READY))
        self._journal.delete([own[batch] for batch in own if batch not in used])
        for batch in repeated:
            self._rescue(own[batch])
        self._confirm(refused if is_closed else places)
        return [owner in own for owner in owners]

    def rescue_abandoned(self, at_once: bool) -> None:
        for entry in self._journal.oldest(State.OPEN):
            if at_once or age(entry) > ABANDONED_SECONDS:
                self._rescue(entry)
        if void := {entry["_id"]: entry for entry in self._journal.oldest(State.VOID)}:
            query, keys = among("batch", void), {"batch": by_value("batch")}
            index = self._indices.at({m for e in void.values() for m in e["_source"]["minutes"]})
            for group in list(self._cluster.groups(index, query, keys)):
                self._rescue(void.pop(group["key"]["batch"]))
            self._journal.delete([entry for entry in void.values() if age(entry) > _VOID_SECONDS])

    def _confirm(self, places: Sequence[Json]) -> None:
        """A duplicate may be all that a crash left, or not yet be on a second node."""
        began, rescues = time.monotonic(), 0
        batches = set(self._batches_of(places).values())
        while batches and rescues < _MOST_RESCUES:
            entries = self._journal.get(batches, State.OPEN, State.VOID)
            if not entries:
                return
            waited = time.monotonic() - began
            due = [
                entry
                for entry in entries
                if entry["_source"]["state"] == State.VOID
                or max(age(entry), waited) >= PATIENCE_SECONDS
            ]
            for entry in due:
                self._rescue(entry)
            if due:
                began, rescues = time.monotonic(), rescues + 1
                batches = set(self._batches_of(places).values())
            else:
                time.sleep(_POLL_SECONDS)
        if batches:
            raise unavailable("writers keep taking over each other's events")

    def _batches_of(self, places: Sequence[Json]) -> dict[str, str]:
        found = self._cluster.get(places, ["batch"])
        if not all(found):
            raise unavailable("an event has gone while it was being written")
        return {each["_id"]: each["_source"]["batch"] for each in found if each}

    def _rescue(self, entry: Json) -> None:
        """Move a batch's events to a new one. Writing them again also replicates them."""
        [heir] = self._journal.open([entry["_source"]["cells"]])
        is_void = entry["_source"]["state"] == State.VOID
        if not (is_void or all(self._journal.move([entry], State.VOID))):
            self._journal.delete([heir])
            return
        index = self._indices.at(entry["_source"]["minutes"])
        self._cluster.call("POST", f"{index}/_refresh")
        order = ["time", "sender", "id"]
        found = self._cluster.hits(
            index, equal("batch", entry["_id"]), order, seq_no_primary_term=True
        )
        moves = [
            Change("index", if_unchanged(h), h["_source"] | {"batch": heir["_id"]}) for h in found
        ]
        self._cluster.bulk(moves, [CONFLICT])
        self._journal.move([heir], State.READY if moves else State.FOLDED)
