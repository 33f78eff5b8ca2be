"""Room for toggles on a full disk, kept inside SQLite's control database and its log.

Free space is anybody's: a runaway log file would take it first. Empty pages in our own files are
ours alone, and SQLite uses them before it asks the disk for more.
"""

import shutil
from pathlib import Path

from django.db import connection

RESERVE_BYTES = 8 * 1024 * 1024
# Several times what a toggle writes.
_TOGGLE_BYTES = 512 * 1024


def keep_reserve() -> None:
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        # The filler is written to the database once, and to its log up to twice.
        if _reserve() < RESERVE_BYTES * 3 // 4 and _free() > 4 * RESERVE_BYTES:
            # Committed before it is dropped, or its pages would never reach the disk.
            cursor.execute(
                f"CREATE TABLE IF NOT EXISTS reserve AS SELECT zeroblob({RESERVE_BYTES}) AS filler"
            )
        cursor.execute("DROP TABLE IF EXISTS reserve")


def has_room_for_toggles() -> bool:
    return connection.vendor != "sqlite" or _free() + _reserve() >= _TOGGLE_BYTES


def _free() -> int:
    return shutil.disk_usage(Path(connection.settings_dict["NAME"]).parent).free


def _reserve() -> int:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        )
        empty: int = cursor.fetchone()[0]
    # While any connection is open, the log keeps its size and is written over from its start.
    return min(empty, Path(f"{connection.settings_dict['NAME']}-wal").stat().st_size)
