"""Copies a store out of, and into, an OpenSearch cluster."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager

from ingest.store import schema as portable
from ingest.store.copying.interface import EXPIRED_ROLLUPS, Table
from ingest.store.copying.opensearch_loading import load_tables
from ingest.store.copying.opensearch_reading import opened_tables
from ingest.store.copying.sql import TABLES
from ingest.store.opensearch import schema
from ingest.store.opensearch.address import Address
from ingest.store.opensearch.cluster import MISSING, Cluster
from ingest.store.opensearch.queries import all_of

_KINDS = ("events", "rollups", "journal", "tallies")


class OpenSearchCopier:
    reshaped: Collection[str] = ("event_rollups", EXPIRED_ROLLUPS, "event_revisions")

    def __init__(self, address: Address) -> None:
        self._cluster = Cluster(address, connections=2)
        self._names = [f"{address.prefix}-{kind}" for kind in _KINDS]
        self._all = ",".join(f"{name}*" for name in self._names)

    def takes(self, table: str) -> bool:
        return table in (*TABLES, EXPIRED_ROLLUPS)

    def version(self) -> int:
        """That of the tables which it gives, or one more if the indices are a later version's."""
        found = self._cluster.call("GET", f"_index_template/{self._names[0]}", allow=[MISSING])
        for each in found.get("index_templates", ()):
            return portable.VERSION + int(each["index_template"]["version"] > schema.VERSION)
        return 0

    def is_empty(self) -> bool:
        return not any(self._cluster.hits(self._all, all_of(), [], 1))

    def snapshot(self) -> AbstractContextManager[Iterable[Table]]:
        return opened_tables(self._cluster)

    def clear(self) -> None:
        # By name, as a cluster may refuse to delete by pattern.
        for index in self._cluster.call("GET", f"{self._all}/_settings/index.uuid"):
            self._cluster.call("DELETE", index, allow=[MISSING])
        for template in self._names:
            self._cluster.call("DELETE", f"_index_template/{template}", allow=[MISSING])

    def load(self, version: int, tables: Iterable[Table]) -> None:
        schema.migrate(self._cluster)
        load_tables(self._cluster, tables)

    def close(self) -> None:
        self._cluster.close()
