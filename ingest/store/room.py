"""Events leave the last of a disk alone: on SQLite they share it with toggles and sign-ins."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from ingest.store.interface import StoreUnavailable

# More than the commits that can be under way at once. A small disk keeps a tenth of itself.
LEFT_FREE_BYTES = 128 * 1024 * 1024


def has_room(database: Path) -> bool:
    try:
        disk = shutil.disk_usage(database.parent)
    except OSError:
        return True  # Opening the database then names the real cause.
    floor = min(LEFT_FREE_BYTES, disk.total // 10)
    if disk.free >= floor:
        return True
    # Expiry never shrinks the file, but new events take the pages that it has emptied.
    return disk.free >= floor // 2 and disk.free + _unused_bytes(database) >= floor


def require_room(database: Path) -> None:
    if not has_room(database):
        raise StoreUnavailable("The server's disk is full; try again.")


def _unused_bytes(database: Path) -> int:
    sql = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
    try:
        with closing(sqlite3.connect(database)) as connection:
            return int(connection.execute(sql).fetchone()[0])
    except sqlite3.OperationalError:
        return 0
