"""Picks the engine that a URL names."""

from pathlib import Path

from ingest.store.interface import EventStore
from ingest.store.opensearch.address import SCHEMES, parse_address
from ingest.store.sql import SqlStore
from ingest.store.sqlite import SqliteEngine
from trust.errors import Invalid


def open_store(url: str, connections: int = 8) -> EventStore:
    """`connections` is the most that are kept to one server."""
    scheme, _, rest = url.partition("://")
    if scheme == "sqlite":
        return SqlStore(SqliteEngine(Path(rest.removeprefix("/"))))
    if scheme in ("postgres", "postgresql"):
        # An embedded install need not wait for the driver to load.
        from ingest.store.postgres import PostgresEngine

        return SqlStore(PostgresEngine(url, connections))
    if scheme in SCHEMES:
        from ingest.store.opensearch.store import OpenSearchStore

        try:
            return OpenSearchStore(parse_address(url), connections)
        except ValueError as error:
            raise Invalid(f"The event store's URL {error}.") from None
    raise Invalid(
        "The event store's URL must start with sqlite://, postgresql:// or opensearch+https://."
    )
