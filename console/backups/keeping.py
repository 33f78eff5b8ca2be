"""Keeps the data that a restore is about to replace, in a form that can be restored."""

import os
import shutil
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from console.backups import control, keyring
from console.backups.archive import write_backup
from console.backups.connections import CONTROL_FILE, EVENTS_FILE, is_embedded
from console.backups.snapshot import snapshot
from ingest.store.copying.opening import open_copier
from sandwatch.client import files
from trust.errors import Conflict, Refused

_CLOSING_SECONDS = 15


def keep_present_data(folder: Path, keys: Mapping[str, bytes]) -> Path | None:
    """Return where it is; None if there was none."""
    kept = folder / f"before-restore-{timezone.now():%Y%m%d-%H%M%S-%f}"
    own_events = f"sqlite:///{settings.DATA_DIR / EVENTS_FILE}"
    is_all_in_files = is_embedded() and own_events == settings.EVENT_STORE_URL
    try:
        return _keep_files(kept, keys) if is_all_in_files else _keep_backup(kept, keys)
    except OSError as error:
        raise Conflict(f"Cannot keep the present data in {folder}: {error.strerror}.") from None


def embedded_files() -> list[Path]:
    names = [f"{name}{end}" for name in (CONTROL_FILE, EVENTS_FILE) for end in ("", "-wal", "-shm")]
    return [path for name in names if (path := settings.DATA_DIR / name).exists()]


def _keep_files(kept: Path, keys: Mapping[str, bytes]) -> Path | None:
    """They are not read, so they may be damaged, or a newer version's."""
    connection.close()
    for name in (CONTROL_FILE, EVENTS_FILE):
        _wait_until_closed(settings.DATA_DIR / name)
    # Opening a database that was never there leaves an empty one, of at most a page.
    if all(path.stat().st_size <= 4096 for path in embedded_files()):
        return None
    files.make_folder(kept)
    keyring.write_keys(kept / "keys", keys)
    for path in embedded_files():
        try:
            os.link(path, kept / path.name)
        except OSError:
            files.sync(Path(shutil.copy2(path, kept)))
    files.sync(kept)
    files.sync(kept.parent)
    return kept


def _wait_until_closed(path: Path) -> None:
    """An ingest process may outlive its web process by one write."""
    if not path.exists():
        return
    try:
        with closing(sqlite3.connect(path, _CLOSING_SECONDS)) as database:
            database.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise Conflict(f"Another program has {path} open. Nothing was changed.") from None


def _keep_backup(kept: Path, keys: Mapping[str, bytes]) -> Path | None:
    with closing(open_copier(settings.EVENT_STORE_URL)) as copier:
        if copier.is_empty() and not control.applied_migrations(connection):
            return None
    files.make_folder(kept.parent)
    try:
        with snapshot(keys) as contents:
            write_backup(kept.with_suffix(".zip"), contents)
    except Refused as error:
        raise Conflict(
            f"The present data cannot be kept, so nothing was changed. {error} "
            "You can restore into an empty database instead."
        ) from None
    return kept.with_suffix(".zip")
