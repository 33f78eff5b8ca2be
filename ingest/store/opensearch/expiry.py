"""Deletes what retention no longer keeps. The caller keeps each step small."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from ingest.store.opensearch.cluster import (
    CONFLICT,
    MISSING,
    Change,
    Cluster,
    Json,
    if_unchanged,
    place_of,
)
from ingest.store.opensearch.documents import document_id, term, to_document
from ingest.store.opensearch.indices import Indices
from ingest.store.opensearch.journal import Journal, State
from ingest.store.opensearch.queries import (
    all_of,
    below,
    by_time,
    by_value,
    equal,
    none_of,
    present,
    within,
)
from ingest.store.opensearch.reading import Reader
from ingest.store.opensearch.rollups import Rollups
from ingest.store.rows import DAY, from_micros, to_micros, to_row
from sandwatch.evidence.seals import Record

_EMPTY_PER_STEP = 1000


class Expiry:
    def __init__(
        self, cluster: Cluster, indices: Indices, journal: Journal, reader: Reader, rollups: Rollups
    ) -> None:
        self._cluster, self._indices, self._journal = cluster, indices, journal
        self._reader, self._rollups = reader, rollups

    def expire_text(self, records: Sequence[Record]) -> None:
        rows = [
            to_row(replace(record.event, excerpt="", attributes={}), "", record.hash_of_text())
            for record in records
        ]
        stored, changes = self._reader.find(rows), []
        for record, row in zip(records, rows, strict=True):
            hit = stored.get(row[:3])
            # Each revision has a new salt, so the salt says that the text is still the one hashed.
            if hit and record.salt and hit["_source"].get("salt") == record.salt:
                old = hit["_source"]
                kept = {key: old[key] for key in ("batch", "findings", "findings_id") if key in old}
                changes.append(Change("index", if_unchanged(hit), to_document(row) | kept))
        self._cluster.bulk(changes)

    def expire_events(self, records: Sequence[Record]) -> None:
        stored = self._reader.find([to_row(record.event) for record in records])
        if not stored:
            return
        self._rollups.carry(list(stored.values()))
        places = [place_of(hit) for hit in stored.values()]
        for identity, hit in stored.items():
            if hit["_id"] != document_id(identity):
                places += self._indices.possible_places(identity)
        self._cluster.bulk([Change("delete", place) for place in places], [MISSING])
        # The next recomputation forgets their ids.
        self._journal.open([{hit["_source"]["cell"] for hit in stored.values()}], State.FOLDED)

    def rollup_days(self, before: datetime) -> list[tuple[str, datetime]]:
        query = all_of(below("time", to_micros(before)), present("tenant"))
        keys = {"day": by_time("time", DAY), "tenant": by_value("tenant")}
        found = (group["key"] for group in self._cluster.groups(self._cluster.rollups, query, keys))
        return [(key["tenant"], from_micros(round(key["day"] / DAY) * DAY)) for key in found]

    def expire_rollups(self, tenant: str, day: datetime, limit: int) -> int:
        span = within("time", (to_micros(day), to_micros(day) + DAY))
        return self._delete_rollups(all_of(equal("tenant", term(tenant)), span), limit)

    def release_space(self, before: datetime) -> None:
        empty = all_of(below("time", to_micros(before)), none_of(present("tenant")))
        self._delete_rollups(empty, _EMPTY_PER_STEP)
        self._indices.drop_empty(before)

    def _delete_rollups(self, query: Json, limit: int) -> int:
        # Minutes first, or an hour could be recomputed from them.
        found = self._cluster.search(
            self._cluster.rollups,
            query=query,
            sort=["width"],
            size=limit,
            _source=False,
            seq_no_primary_term=True,
        )["hits"]["hits"]
        self._cluster.bulk([Change("delete", if_unchanged(h)) for h in found], [MISSING, CONFLICT])
        return len(found)
