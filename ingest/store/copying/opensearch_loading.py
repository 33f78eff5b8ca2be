"""Fills a cluster's empty store from tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

import msgspec

from ingest.store.copying.interface import EXPIRED_ROLLUPS, Table
from ingest.store.copying.opensearch_rollups import FOLDED, Rebuild
from ingest.store.interface import Tally
from ingest.store.opensearch.cluster import CONFLICT, MISSING, Change, Cluster, Json
from ingest.store.opensearch.documents import to_document
from ingest.store.opensearch.indices import Indices
from ingest.store.opensearch.journal import Journal, State
from ingest.store.opensearch.tallies import add_tallies
from ingest.store.rows import ROW_COLUMNS, from_micros

_ROWS_PER_STEP = 2000


def load_tables(cluster: Cluster, tables: Iterable[Table]) -> None:
    indices = Indices(cluster)
    # The cells of each batch that awaits folding.
    pending: dict[str, set[str]] = defaultdict(set)
    with closing(Rebuild(cluster, indices)) as rollups:
        for table in tables:
            for rows in _steps(table):
                if table.name == "event_batches":
                    pending.update((row["id"], set()) for row in rows)
                elif table.name == "events":
                    documents = _add_events(cluster, indices, rows)
                    rollups.add_cells({each["cell"] for each in documents})
                    for each in documents:
                        if each["batch"] != FOLDED:
                            pending[each["batch"]].add(each["cell"])
                elif table.name == "event_rollups":
                    rollups.add_totals(rows)
                elif table.name == EXPIRED_ROLLUPS:
                    rollups.add_expired(rows)
                elif table.name == "event_tallies":
                    add_tallies(cluster, list(map(_tally, rows)))
                else:
                    _add_findings(cluster, indices, rows)
        # Under their own ids, by which the control database knows those that it has folded.
        Journal(cluster).open(list(pending.values()), State.READY, list(pending))
        rollups.finish()


def _steps(table: Table) -> Iterator[list[Json]]:
    rows = (dict(zip(table.columns, row, strict=True)) for row in table.rows)
    while some := list(islice(rows, _ROWS_PER_STEP)):
        yield some


def _add_events(cluster: Cluster, indices: Indices, events: list[Json]) -> list[Json]:
    rows = [tuple(event[name] for name in ROW_COLUMNS) for event in events]
    documents = [
        to_document(row) | {"batch": event["batch"] or FOLDED}
        for row, event in zip(rows, events, strict=True)
    ]
    pairs = zip(indices.places(rows), documents, strict=True)
    # A request that was cut off and repeated meets its own events.
    cluster.bulk([Change("create", *pair) for pair in pairs], [CONFLICT])
    return documents


def _tally(row: Json) -> Tally:
    named = {name: row[name] for name in ("sender", "tenant", "source", "outcome", "cause")}
    return Tally(time=from_micros(row["latest"]), count=row["number"], **named)


def _add_findings(cluster: Cluster, indices: Indices, steps: list[Json]) -> None:
    """Those of a rescan that was cut short. Here each event carries its own."""
    for step in steps:
        rows = [tuple(row) for row in msgspec.json.decode(step["findings"] or "[]")]
        changes = []
        for number, (row, place) in enumerate(zip(rows, indices.places(rows), strict=True)):
            name = f"{step['id']}-{number}" if number else step["id"]
            findings = {"findings": row[ROW_COLUMNS.index("redactions")], "findings_id": name}
            changes.append(Change("update", place, {"doc": findings}))
        cluster.bulk(changes, [MISSING])
