"""Copies an embedded install into the PostgreSQL database, and event store, of the settings."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction

from console.backups import control, unfinished
from console.backups.connections import run
from console.backups.contents import Sums
from console.backups.gate import sole_use, standing_still
from console.backups.replacing import replace_data, store_digest
from console.backups.snapshot import snapshot
from console.backups.versions import refuse_newer
from evidence.packs.keeping import keep
from evidence.packs.models import Pack
from ingest.store.copying.opening import open_copier
from ingest.store.copying.sql import TABLES
from trust.actors import SYSTEM
from trust.audit.log import record
from trust.audit.models import AuditEntry
from trust.errors import Conflict


def move(folder: Path, keys: Mapping[str, bytes]) -> Sums:
    with standing_still(folder), snapshot(keys, folder) as contents:
        # Before any node on the target is disturbed, and again once none can write.
        _require_empty_target()
        with sole_use():
            _require_empty_target()
            unfinished.write_note(unfinished.Note(command="move", store=store_digest()))
            sums = replace_data(contents)
            with transaction.atomic():
                _move_packs(folder)
                record(SYSTEM, "install.moved", "the install", moved=sums.summary)
            unfinished.remove_note()
    return sums


def _move_packs(folder: Path) -> None:
    """Finished packs are files in an embedded install, and rows where nodes share no disk."""
    for pack in Pack.objects.filter(status=Pack.Status.READY):
        file = folder / pack.file.relative_to(settings.DATA_DIR)
        if file.is_file() and not pack.parts.exists():
            keep(pack, file, on_progress=lambda: None)


def _require_empty_target() -> None:
    """What a failed move left there does not count."""
    note = unfinished.read_note()
    if note and note.command != "move":
        raise Conflict(f"A {note.command} was cut short in the target. {note.advice}")
    if not note and (table := _table_in_use()):
        raise Conflict(f"The target database is not empty: {table} has rows. Nothing was changed.")
    if not note or note.store != store_digest():
        with closing(open_copier(settings.EVENT_STORE_URL)) as copier:
            if not copier.is_empty():
                raise Conflict("The target's event store is not empty. Nothing was changed.")


def _table_in_use() -> str:
    """Nodes that were only started leave a few rows, but whatever a person does is in the log."""
    migrations = control.applied_migrations(connection)
    refuse_newer("The target database", migrations)
    ours = {*control.models_after(migrations), *TABLES, "django_migrations", "event_store_versions"}
    telling = {*connection.introspection.table_names()} - (ours - {AuditEntry._meta.db_table})
    quote = connection.ops.quote_name
    used = (name for name in telling if run(connection, f"SELECT 1 FROM {quote(name)} LIMIT 1"))
    return min(used, default="")
