"""A backup of this install, whether or not it is running."""

from pathlib import Path

from django.conf import settings
from django.db import connection, transaction

from console.backups import control, keyring
from console.backups.archive import write_backup
from console.backups.contents import Sums
from console.backups.snapshot import snapshot
from console.server.migrating import is_behind
from trust.actors import SYSTEM
from trust.audit.log import record
from trust.errors import Invalid


def back_up(path: Path) -> Sums:
    """It does not migrate, so that a new version can back up before its upgrade."""
    if not control.applied_migrations(connection):
        raise Invalid(
            "There is no install to back up. Set SANDWATCH_DATA_DIR and SANDWATCH_DATABASE_URL as "
            "the server has them."
        )
    with snapshot(keyring.read_keys(settings.KEYS_DIR)) as contents:
        if not contents.header.event_schema:
            raise Invalid(
                "The event store is not where the settings say, so the backup would hold no "
                "events. Set SANDWATCH_EVENT_STORE_URL as the server has it."
            )
        return write_backup(path, contents)


def record_backup(sums: Sums) -> None:
    """The file holds every key, so the log says that it was made."""
    if not is_behind():
        with transaction.atomic():
            record(SYSTEM, "install.backed_up", "the install", holds=sums.summary)
