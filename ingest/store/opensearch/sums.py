"""Sums of events, or of the rows of rollups, by time and by fields."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ingest.store.opensearch.cluster import Cluster, Json
from ingest.store.opensearch.documents import HALVES
from ingest.store.opensearch.queries import by_time, by_value
from ingest.store.rollups import MEASURES
from ingest.store.rows import LATEST


class Sum(NamedTuple):
    # 0 if no width was given.
    bucket: int
    key: tuple[str, ...]
    # In the order of MEASURES.
    amounts: Sequence[int]


def sums(
    cluster: Cluster,
    index: str,
    query: Json,
    fields: Sequence[str],
    width: int,
    rows: Json | None = None,
) -> Iterator[Sum]:
    """Of the events that match, or with `rows`, of such rows in the rollups that match."""
    path = "rows." if rows else ""
    keys = {name: by_value(path + name) for name in fields}
    if width:
        keys["time"] = by_time(f"{path}time", width)
    measures = {name: {"sum": {"field": path + name}} for name in (MEASURES if rows else HALVES)}
    for group in cluster.groups(index, query, keys, measures, rows):
        key = group["key"]
        events = int(group["events"]["value"]) if rows else group["doc_count"]
        yield Sum(
            # It comes as a float, which is not exact for times that are centuries away.
            min(round(key["time"] / width), LATEST // width) * width if width else 0,
            tuple("" if key[name] is None else str(key[name]) for name in fields),
            [events, *(int(group[name]["value"]) for name in HALVES)],
        )
