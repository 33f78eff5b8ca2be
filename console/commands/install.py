"""Opening the install for a command. A shell on the server is trusted, and acts as `system`."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from console import folders
from trust.errors import Invalid, Refused, Unavailable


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
    with one_line_errors():
        folder = writable_data_dir()
        _set_up_django()
        from django.db import DatabaseError

        try:
            _migrate(folder)
            yield
        except DatabaseError as error:
            raise Unavailable(f"Cannot use the database: {str(error).splitlines()[0]}") from None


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


def _set_up_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    try:
        django.setup()
        from trust.redaction import server_redactor

        server_redactor()  # A bad plugin stops the command here, not each request later.
    except (ImproperlyConfigured, OSError, ValueError) as error:
        raise Invalid(f"Cannot load the settings: {error}") from None


def _migrate(folder: Path) -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from ingest.storage import event_store

    # Commands may start side by side on a new install.
    with (folder / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
        event_store().migrate()
