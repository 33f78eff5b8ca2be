"""Connections apart from Django's own, for a snapshot or a lock that outlasts any request."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db import connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import ConnectionHandler, load_backend

Database = BaseDatabaseWrapper

CONTROL_FILE, EVENTS_FILE = "control.sqlite3", "events.sqlite3"
# Present while a restore has yet to finish.
NOTE_FILE = "unfinished.json"

_BUSY_SECONDS = 60


def is_embedded() -> bool:
    return connection.vendor == "sqlite"


def connect(folder: Path | None = None) -> Database:
    """To this install's control database, or to that of the embedded install in a folder."""
    given: dict[str, Any] = dict(connection.settings_dict)
    if folder or is_embedded():
        name = folder / CONTROL_FILE if folder else given["NAME"]
        options = {"timeout": _BUSY_SECONDS}
        given = {"ENGINE": "django.db.backends.sqlite3", "NAME": name, "OPTIONS": options}
    complete = ConnectionHandler({"default": given}).settings["default"]
    backend = load_backend(complete["ENGINE"])
    database: Database = backend.DatabaseWrapper(complete, f"own-{secrets.token_hex(4)}")
    return database


@contextmanager
def connected(folder: Path | None = None) -> Iterator[Database]:
    """Querysets reach it by its `alias`."""
    database = connect(folder)
    connections[database.alias] = database
    try:
        if database.vendor == "postgresql":
            run(database, "SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0")
        yield database
    finally:
        del connections[database.alias]
        database.close()


def run(database: Database, sql: str, *params: Any) -> list[tuple[Any, ...]]:
    with database.cursor() as cursor:
        cursor.execute(sql, params or None)
        return list(cursor.fetchall()) if cursor.description else []
