"""Puts other contents in the place of this install's. Restores and moves both come through it."""

import hashlib
import shutil
from collections.abc import Mapping
from contextlib import closing

from django.conf import settings
from django.db import connection

from console.backups import control, keyring
from console.backups.connections import is_embedded
from console.backups.contents import Contents, Sums, sum_up
from console.backups.keeping import embedded_files
from console.backups.snapshot import snapshot
from console.backups.versions import refuse_newer
from console.nodes.keys import digest_of
from console.server.migrating import migrate
from ingest.store.copying.opening import open_copier
from trust import keys
from trust.errors import Conflict
from trust.formats import size


def replace_data(contents: Contents) -> Sums:
    """Call it in `sole_use`, under a note. It reads back what it wrote, and then migrates."""
    _clear()
    _take_keys(contents.keys)
    written, header = Sums(), contents.header
    reading = written.counting(contents)
    control.load_tables(header.migrations, reading.control)
    with closing(open_copier(settings.EVENT_STORE_URL)) as copier:
        if header.event_schema:
            copier.load(header.event_schema, reading.events)
    with snapshot(contents.keys) as stored:
        if differing := written.differences(sum_up(stored), but=copier.reshaped):
            raise Conflict(f"What was read back is not what was written: {', '.join(differing)}.")
    migrate(guarded=False)
    return written


def refuse_unfit(contents: Contents) -> None:
    """Call it before anything is touched."""
    refuse_newer("The backup", contents.header.migrations, contents.header.event_schema)
    free = shutil.disk_usage(settings.DATA_DIR).free
    if is_embedded() and free < contents.disk_bytes:
        raise Conflict(
            f"The restore needs about {size(contents.disk_bytes)} in {settings.DATA_DIR}, beside "
            f"the data that it keeps, and {size(free)} is free. Nothing was changed."
        )
    with closing(open_copier(settings.EVENT_STORE_URL)) as copier:
        if not all(copier.takes(table.name) for table in contents.events):
            raise Conflict(
                "These events were in OpenSearch, and can only go back there. "
                "Set SANDWATCH_EVENT_STORE_URL."
            )


def store_digest() -> str:
    """Tells this event store from another, without the password that its URL may hold."""
    return hashlib.sha256(settings.EVENT_STORE_URL.encode()).hexdigest()[:8]


def _clear() -> None:
    if is_embedded():
        connection.close()
        for path in embedded_files():
            path.unlink()
    else:
        control.drop_tables()
    with closing(open_copier(settings.EVENT_STORE_URL)) as copier:
        copier.clear()


def _take_keys(given: Mapping[str, bytes]) -> None:
    """An install keeps its own signing keys, as a rotation since the backup had its reason."""
    held = keyring.read_keys(settings.KEYS_DIR)
    if not keyring.agree(held, given):
        name = digest_of(b"".join(held.values()))[:8]
        keyring.write_keys(settings.DATA_DIR / "backups" / f"replaced-keys-{name}", held)
        keyring.write_keys(settings.KEYS_DIR, given)
        keys.forget()
