"""Picks the copier for the engine that a URL names."""

from pathlib import Path

from ingest.store.copying.interface import Copier
from ingest.store.copying.sql import POSTGRES, SQLITE, SqlCopier
from ingest.store.opensearch.address import SCHEMES, parse_address
from ingest.store.sqlite import SqliteEngine


def open_copier(url: str) -> Copier:
    scheme, _, rest = url.partition("://")
    if scheme == "sqlite":
        return SqlCopier(SqliteEngine(Path(rest.removeprefix("/"))), SQLITE)
    if scheme in SCHEMES:
        from ingest.store.copying.opensearch import OpenSearchCopier

        return OpenSearchCopier(parse_address(url))
    from ingest.store.postgres import PostgresEngine

    return SqlCopier(PostgresEngine(url, connections=2), POSTGRES)
