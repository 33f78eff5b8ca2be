"""Picks the engine that a URL names."""

from pathlib import Path

from ingest.store.interface import EventStore
from ingest.store.sql import SqlStore
from ingest.store.sqlite import SqliteEngine
from trust.errors import Invalid


def open_store(url: str) -> EventStore:
    scheme, _, rest = url.partition("://")
    if scheme == "sqlite":
        return SqlStore(SqliteEngine(Path(rest.removeprefix("/"))))
    if scheme in ("postgres", "postgresql"):
        # An embedded install need not wait for the driver to load.
        from ingest.store.postgres import PostgresEngine

        return SqlStore(PostgresEngine(url))
    raise Invalid("The event store's URL must start with sqlite:// or postgresql://.")
