"""What start-up does before it migrates."""

import hashlib
import sys
from contextlib import closing

from django.conf import settings
from django.db import connection
from django.utils import timezone

from console.backups import control, keyring
from console.backups.archive import write_backup
from console.backups.connections import is_embedded
from console.backups.snapshot import snapshot
from console.backups.versions import refuse_newer
from ingest.store import schema
from ingest.store.copying.opening import open_copier
from trust.errors import Conflict


def guard_upgrade(*, is_behind: bool) -> None:
    """Refuse a newer version's data, and back up an earlier version's if it is embedded."""
    migrations = control.applied_migrations(connection)
    refuse_newer("The database", migrations)
    if not (migrations and is_embedded()):
        return
    with closing(open_copier(settings.EVENT_STORE_URL)) as copier:
        event_schema = copier.version()
    refuse_newer("The event store", [], event_schema)
    if is_behind or 0 < event_schema < schema.VERSION:
        _back_up(f"{migrations} {event_schema}")


def _back_up(level: str) -> None:
    # Named for the level, so that an upgrade which keeps failing does not fill the disk.
    name = f"{timezone.now():%Y%m%d}-{hashlib.sha256(level.encode()).hexdigest()[:8]}"
    path = settings.DATA_DIR / "backups" / f"before-upgrade-{name}.zip"
    print(f"Backing up to {path} before the upgrade.", file=sys.stderr)
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with snapshot(keyring.read_keys(settings.KEYS_DIR)) as contents:
            write_backup(path, contents)
    except (Conflict, OSError) as error:
        raise Conflict(f"The upgrade was not begun, as its backup failed. {error}") from None
