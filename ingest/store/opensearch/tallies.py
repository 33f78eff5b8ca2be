"""Counts of the records that were not kept."""

import hashlib
from collections.abc import Sequence
from datetime import datetime

from ingest.store.interface import Filter, Rejected, Tally
from ingest.store.opensearch.cluster import Change, Cluster
from ingest.store.opensearch.documents import HOUR, term
from ingest.store.opensearch.queries import all_of, by_value, equal, matching, within
from ingest.store.rows import from_micros, storable, to_micros
from ingest.store.tallies import tally_row
from trust.scope import Scope

_KEY = ("sender", "tenant", "source", "outcome", "cause")
_ADD = "ctx._source.number += params.number; ctx._source.latest = params.latest"
_NUMBER = {"number": {"sum": {"field": "number"}}}


def add_tallies(cluster: Cluster, tallies: Sequence[Tally]) -> None:
    changes = []
    for hour, *texts, number, latest in map(tally_row, tallies):
        key = {"hour": hour} | dict(zip(_KEY, map(term, map(storable, texts)), strict=True))
        name = hashlib.sha256("\0".join(map(str, key.values())).encode()).hexdigest()
        amounts = {"number": number, "latest": latest}
        target = {"_index": cluster.tallies, "_id": name, "retry_on_conflict": 20}
        body = {"script": {"source": _ADD, "params": amounts}, "upsert": key | amounts}
        changes.append(Change("update", target, body))
    cluster.bulk(changes)


def tallies(cluster: Cluster, scope: Scope) -> list[Tally]:
    keys = {name: by_value(name) for name in _KEY}
    measures = _NUMBER | {"latest": {"max": {"field": "latest"}}}
    found = [
        Tally(
            time=from_micros(int(group["latest"]["value"])),
            count=int(group["number"]["value"]),
            **group["key"],
        )
        for group in cluster.groups(cluster.tallies, matching(scope, Filter()), keys, measures)
    ]
    return sorted(found, key=lambda tally: tally.time, reverse=True)


def rejected(cluster: Cluster, start: datetime, end: datetime) -> list[Rejected]:
    hours = within("hour", (to_micros(start) - HOUR + 1, to_micros(end)))
    keys = {name: by_value(name) for name in ("hour", "sender", "tenant")}
    query = all_of(equal("outcome", "rejected"), hours)
    return [
        Rejected(
            from_micros(group["key"]["hour"]),
            group["key"]["sender"],
            group["key"]["tenant"],
            int(group["number"]["value"]),
        )
        for group in cluster.groups(cluster.tallies, query, keys, _NUMBER)
    ]
