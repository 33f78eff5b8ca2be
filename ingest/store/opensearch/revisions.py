"""Replaces stored events, each in one step that also leaves its findings on it.

A document cannot change its id in one step. So an event whose id changes stays where it is, and
a marker with no time, which no query finds, takes the new id and makes a resend a duplicate.
"""

import uuid
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ingest.store.interface import PendingBatch, Revision, StoreUnavailable
from ingest.store.opensearch.cluster import CONFLICT, MISSING, Change, Cluster, Json, if_unchanged
from ingest.store.opensearch.documents import identity_of, record_of, to_document
from ingest.store.opensearch.indices import Indices
from ingest.store.opensearch.journal import Journal
from ingest.store.opensearch.queries import among, present
from ingest.store.opensearch.reading import Reader
from ingest.store.opensearch.rollups import Rollups
from ingest.store.rows import to_row


class Reviser:
    def __init__(
        self, cluster: Cluster, indices: Indices, journal: Journal, reader: Reader, rollups: Rollups
    ) -> None:
        self._cluster, self._indices, self._journal = cluster, indices, journal
        self._reader, self._rollups = reader, rollups

    def revise(self, revisions: Sequence[Revision]) -> list[bool]:
        rows = [to_row(revision.before) for revision in revisions]
        stored = self._reader.find(rows)
        pairs = {}
        for place, (revision, row) in enumerate(zip(revisions, rows, strict=True)):
            hit = stored.get(row[:3])
            if hit and record_of(hit["_source"]).event == revision.before:
                pairs[place] = hit, _revised(hit["_source"], revision)
        if not pairs:
            return [False] * len(revisions)
        old = [hit["_source"] for hit, _ in pairs.values()]
        if self._reader.unfolded(old) or any("findings" in each for each in old):
            raise StoreUnavailable("Some events have yet to be folded; try again.")
        cells = {each["cell"] for hit, new in pairs.values() for each in (hit["_source"], new)}
        entries = self._journal.open([cells])
        duplicates = self._claim_new_ids(list(pairs.values()))
        changes = [
            Change("delete", if_unchanged(hit))
            if hit["_id"] in duplicates
            else Change("index", if_unchanged(hit), new)
            for hit, new in pairs.values()
        ]
        results = dict(zip(pairs, self._cluster.bulk(changes, [MISSING, CONFLICT]), strict=True))
        # At once, because the rollups hold the old text too.
        self._rollups.recompute(cells)
        self._journal.delete(entries)
        return [n in results and results[n]["status"] < 300 for n in range(len(revisions))]

    def pending_findings(self, limit: int) -> list[PendingBatch]:
        found = self._reader.hits(self._indices.all, present("findings_id"), limit=limit)
        batches = []
        for document in (hit["_source"] for hit in found):
            event = record_of(document | {"redactions": document["findings"]}).event
            bare = replace(event, excerpt="", attributes={})
            batches.append(PendingBatch(document["findings_id"], [bare]))
        return batches

    def finish_findings(self, ids: Sequence[str]) -> None:
        query = among("findings_id", ids)
        found = self._reader.hits(self._indices.all, query, seq_no_primary_term=True)
        script = {"script": "ctx._source.remove('findings'); ctx._source.remove('findings_id')"}
        self._cluster.bulk([Change("update", if_unchanged(h), script) for h in found], [CONFLICT])

    def _claim_new_ids(self, pairs: Sequence[tuple[Json, Json]]) -> set[str]:
        """Return the documents whose new identity is another's."""
        moved = [(h, new) for h, new in pairs if identity_of(h["_source"]) != identity_of(new)]
        places = self._indices.places([identity_of(new) for _, new in moved])
        markers = [
            Change("create", place, {"batch": new["batch"], "stands_for": hit["_id"]})
            for place, (hit, new) in zip(places, moved, strict=True)
        ]
        self._cluster.bulk(markers, [CONFLICT])
        holders = self._cluster.get(places, ["stands_for"])
        return {
            hit["_id"]
            for (hit, _), holder in zip(moved, holders, strict=True)
            if holder and holder["_source"].get("stands_for", holder["_id"]) != hit["_id"]
        }


def _revised(old: Json, revision: Revision) -> Json:
    new = to_document(to_row(revision.after, revision.salt, old.get("text_hash", "")))
    new["batch"] = old["batch"]
    if revision.findings:
        new["findings"] = msgspec.json.encode(revision.findings).decode()
        new["findings_id"] = uuid.uuid4().hex
    return new
