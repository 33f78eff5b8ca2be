"""The one place where start-up migrates. Every command that opens the install comes through it."""

import fcntl
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor

from console.backups.upgrades import guard_upgrade
from console.nodes.keys import check_keys, remember_keys
from ingest.storage import event_store


def migrate(*, guarded: bool = True) -> None:
    with _one_at_a_time():
        check_keys()
        behind = is_behind()
        if guarded:
            guard_upgrade(is_behind=behind)
        if behind:
            call_command("migrate", verbosity=0)
        event_store().migrate()
        remember_keys()


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Nodes and commands may start side by side. Either lock ends with the process."""
    if connection.vendor == "postgresql":
        with closing(connections.create_connection("default")) as holder:
            holder.cursor().execute("SELECT pg_advisory_lock(hashtext('sandwatch migrate'))")
            yield
    else:
        with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
