"""Requests to the cluster. Each gives a whole answer, or raises `StoreUnavailable`."""

import logging
import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from opensearchpy import OpenSearch, OpenSearchException, TransportError
from urllib3 import Timeout

from ingest.store.interface import StoreUnavailable
from ingest.store.opensearch.address import Address

Json = dict[str, Any]

# Seconds between attempts, while the cluster is busy or a shard is changing hands.
PAUSES = (0.1, 0.2, 0.4, 0.8, 1.6)
HITS_PER_READ = 2000
GROUPS_PER_READ = 5000
MISSING, CONFLICT = 404, 409

_PASSING = (429, 503)
# Written out, because the client takes a parameter named `timeout` for its own.
_BULK = "_bulk?refresh=true&timeout=10s"
_BULK_BYTES = 8 * 1024 * 1024

logger = logging.getLogger(__name__)
# The client logs a traceback for each failed attempt, and whole bodies when debugging.
logging.getLogger("opensearch").setLevel(logging.ERROR)


class Change(NamedTuple):
    """One item of a bulk request."""

    action: str
    target: Json
    body: Json | None = None


class Cluster:
    def __init__(self, address: Address, connections: int = 2) -> None:
        self.address = address
        self.rollups, self.journal, self.tallies = (
            f"{address.prefix}-{name}" for name in ("rollups", "journal", "tallies")
        )
        # It asks the cluster for no further addresses, and follows no redirect.
        self._client = OpenSearch(
            [{"host": host, "port": port} for host, port in address.nodes],
            use_ssl=address.tls,
            ca_certs=address.ca,
            http_auth=address.credentials,
            timeout=Timeout(connect=3, read=30),
            pool_maxsize=connections,
            max_retries=len(address.nodes),
            retry_on_status=(502, 504),
            dead_timeout=5,
        )

    def call(
        self, method: str, path: str, body: Any = None, allow: Collection[int] = (), **params: str
    ) -> Json:
        data = body if body is None or isinstance(body, bytes) else msgspec.json.encode(body)
        for _ in attempts():
            try:
                reply: Json = self._client.transport.perform_request(
                    method, f"/{path}", params=dict(params), body=data, ignore=allow
                )
                return reply
            except OpenSearchException as error:
                cause = _cause(error)
                if not (isinstance(error, TransportError) and error.status_code in _PASSING):
                    break
        raise unavailable(cause)

    def bulk(self, changes: Sequence[Change], allow: Collection[int] = ()) -> list[Json]:
        """Each item's result, once all are on the disk of every copy and can be searched."""
        lines = [_lines(change) for change in changes]
        results: list[Json] = [{}] * len(changes)
        waiting = list(range(len(changes)))
        for _ in attempts():
            for some in _requests(waiting, lines):
                body = b"".join(lines[place] for place in some)
                reply = self.call("POST", _BULK, body)
                for place, item in zip(some, reply["items"], strict=True):
                    results[place] = item[changes[place].action]
            waiting = [place for place in waiting if results[place]["status"] in _PASSING]
            if not waiting:
                break
        for result in results:
            if result["status"] >= 300 and result["status"] not in allow:
                # Not its reason, which can quote the event.
                raise unavailable(f"{result['status']} {result.get('error', {}).get('type')}")
        return results

    def get(self, targets: Sequence[Json], fields: Sequence[str] = ()) -> list[Json | None]:
        """Documents as they are this instant on their primary shards."""
        if not targets:
            return []
        params = {"_source_includes": ",".join(fields)} if fields else {}
        found = self.call("POST", "_mget", {"docs": targets}, (), preference="_primary", **params)
        for each in found["docs"]:
            if "error" in each and each["error"]["type"] != "index_not_found_exception":
                raise unavailable(each["error"]["type"])
        return [each if each.get("found") else None for each in found["docs"]]

    def search(self, index: str, **body: Any) -> Json:
        for _ in attempts():
            reply = self.call("POST", f"{index}/_search", {"track_total_hits": False} | body)
            # Part of the events would pass for a quiet fleet.
            shards = reply["_shards"]
            if shards["successful"] == shards["total"] and not reply["timed_out"]:
                return reply
        raise unavailable("some shards did not answer")

    def hits(
        self, index: str, query: Json, sort: list[Any], limit: int | None = None, **options: Any
    ) -> Iterator[Json]:
        """In short reads. No two documents may be level in the order."""
        while limit is None or limit > 0:
            size = min(limit or HITS_PER_READ, HITS_PER_READ)
            found = self.search(index, query=query, sort=sort, size=size, **options)["hits"]["hits"]
            yield from found
            if len(found) < size:
                return
            options["search_after"] = found[-1]["sort"]
            limit = limit and limit - size

    def groups(
        self,
        index: str,
        query: Json,
        keys: Json,
        measures: Json | None = None,
        rows: Json | None = None,
    ) -> Iterator[Json]:
        """Every group of the documents, or of those of their nested rows that match `rows`."""
        sources = [{name: source} for name, source in keys.items()]
        composite: Json = {"size": GROUPS_PER_READ, "sources": sources}
        asked: Json = {"composite": composite, "aggs": measures or {}}
        if rows:
            chosen = {"filter": rows, "aggs": {"found": asked}}
            asked = {"nested": {"path": "rows"}, "aggs": {"found": chosen}}
        while True:
            found = self.search(index, query=query, size=0, aggs={"found": asked})
            found = found.get("aggregations", {})
            while "found" in found:
                found = found["found"]
            yield from found.get("buckets", ())
            if len(found.get("buckets", ())) < GROUPS_PER_READ:
                return
            composite["after"] = found["after_key"]

    def close(self) -> None:
        self._client.close()


def attempts() -> Iterator[None]:
    yield
    for pause in PAUSES:
        time.sleep(pause)
        yield


def unavailable(cause: str) -> StoreUnavailable:
    # The cause can name hosts and accounts, which are not for senders to read.
    logger.warning("The event store is unavailable: %s", cause)
    return StoreUnavailable("The event store is unavailable; try again.")


def place_of(found: Json) -> Json:
    return {"_index": found["_index"], "_id": found["_id"]}


def if_unchanged(found: Json) -> Json:
    """The target of a change that is refused if another came first."""
    version = {"if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}
    return place_of(found) | version


def _cause(error: OpenSearchException) -> str:
    if isinstance(error, TransportError):
        return f"{error.status_code} {str(error.error)[:300]}"
    return type(error).__name__


def _lines(change: Change) -> bytes:
    parts = [{change.action: change.target}, *([] if change.body is None else [change.body])]
    return b"".join(msgspec.json.encode(part) + b"\n" for part in parts)


def _requests(places: Sequence[int], lines: Sequence[bytes]) -> Iterator[list[int]]:
    some: list[int] = []
    size = 0
    for place in places:
        some.append(place)
        size += len(lines[place])
        if size >= _BULK_BYTES:
            yield some
            some, size = [], 0
    if some:
        yield some
