"""Opening the install for a command. A shell on the server is trusted, and acts as `system`."""

import os
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from console import folders
from trust.errors import Invalid, Refused, Unavailable

_FULL_BYTES = 1024 * 1024


def fail(message: str) -> NoReturn:
    sys.exit(f"sandwatch: {message}")


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except Refused as error:
        fail(str(error))


@contextmanager
def opened_install() -> Iterator[None]:
    """Set Django up on the install's data, made or migrated if need be."""
    with loaded_settings():
        from console.backups.gate import using_data
        from console.server.migrating import migrate

        with using_data():
            migrate()
            yield


@contextmanager
def loaded_settings() -> Iterator[None]:
    """Set Django up, and leave the data as it is."""
    with one_line_errors():
        writable_data_dir()
        set_up_django()
        from django.db import DatabaseError

        try:
            yield
        except DatabaseError as error:
            raise Unavailable(f"Cannot use the database: {_cause(error)}") from None
        except sqlite3.DatabaseError as error:
            raise Unavailable(f"Cannot use the event store: {error}. Restore a backup.") from None


def _cause(error: Exception) -> str:
    """SQLite says only "disk I/O error" when it finds no room for the index of its log."""
    said, folder = str(error).splitlines()[0], folders.data_dir()
    if isinstance(error.__cause__, sqlite3.Error) and shutil.disk_usage(folder).free < _FULL_BYTES:
        return f"{said}. The disk that holds {folder} is full; free some space."
    return said


def writable_data_dir() -> Path:
    folder = folders.data_dir()
    try:
        folders.prepare(folder)
    except OSError as error:
        raise Invalid(
            f"Cannot write to the data folder {folder}: {error.strerror}. "
            "Choose another with SANDWATCH_DATA_DIR."
        ) from None
    return folder


def set_up_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    try:
        django.setup()
        from trust.redaction import server_redactor

        server_redactor()  # A bad plugin stops the command here, not each request later.
    except (ImproperlyConfigured, OSError, ValueError) as error:
        raise Invalid(f"Cannot load the settings: {error}") from None
