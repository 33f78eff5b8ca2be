"""The indices' templates. A field that is not listed is kept, and cannot be searched."""

from collections.abc import Iterable

from ingest.store.cuts import BASE_FIELDS, CUT_FIELDS
from ingest.store.opensearch.cluster import MISSING, Cluster, Json, unavailable
from ingest.store.opensearch.documents import HALVES
from ingest.store.rollups import MEASURES
from ingest.store.rows import NUMBER_FIELDS, TEXT_FIELDS
from trust.errors import Conflict

VERSION = 1


def _typed(kind: str, names: Iterable[str], *, index: bool = True) -> Json:
    return {name: {"type": kind, "index": index} for name in names}


_ROW = (
    _typed("keyword", ("rollup", *BASE_FIELDS, *CUT_FIELDS))
    | _typed("long", ["time"])
    | _typed("boolean", ("overflow", "expired"))
    | _typed("long", MEASURES, index=False)
)
_FIELDS = {
    "events": _typed("keyword", (*TEXT_FIELDS, "redaction", "fingerprint"))
    | _typed("keyword", ("batch", "cell", "findings_id"))
    | _typed("long", ("time", *NUMBER_FIELDS))
    | _typed("long", HALVES, index=False)
    | _typed("keyword", ("search", "excerpt"), index=False),
    "rollups": _typed("keyword", ("tenant", "hour", "overflowed"))
    | _typed("long", ("time", "width"))
    | {"rows": {"type": "nested", "properties": _ROW}},
    "journal": _typed("keyword", ["state"]) | _typed("long", ("opened", "minutes")),
    "tallies": _typed("keyword", ("sender", "tenant", "source", "outcome", "cause"))
    | _typed("long", ("hour", "number", "latest")),
}


def migrate(cluster: Cluster) -> None:
    """Each step may be repeated, so migrations may race."""
    prefix, replicas = cluster.address.prefix, {"number_of_replicas": cluster.address.replicas}
    found = cluster.call("GET", f"_index_template/{prefix}-*", allow=[MISSING])
    versions = [
        each["index_template"].get("version", 0) for each in found.get("index_templates", ())
    ]
    if max(versions, default=0) > VERSION:
        raise Conflict(
            f"The event store was written by a newer Sandwatch (schema {max(versions)}; this one "
            f"knows {VERSION}). Upgrade Sandwatch, or restore a backup."
        )
    for kind, fields in _FIELDS.items():
        settings = replicas | {
            "number_of_shards": cluster.address.shards if kind == "events" else 1,
            "translog.durability": "request",
            # A tenant's rows for one bucket are one document, however many fleets it uses.
            "mapping.nested_objects.limit": 1_000_000,
        }
        template = {"settings": settings, "mappings": {"dynamic": False, "properties": fields}}
        body = {"index_patterns": [f"{prefix}-{kind}*"], "version": VERSION, "priority": 500}
        cluster.call("PUT", f"_index_template/{prefix}-{kind}", body | {"template": template})
    for index in (cluster.rollups, cluster.journal, cluster.tallies):
        create_index(cluster, index)
    own = ",".join(f"{prefix}-{kind}*" for kind in _FIELDS)
    cluster.call("PUT", f"{own}/_settings", replicas, allow_no_indices="true")


def create_index(cluster: Cluster, name: str) -> None:
    error = cluster.call("PUT", name, allow=[400]).get("error")
    if error and error["type"] != "resource_already_exists_exception":
        raise unavailable(error["reason"])
