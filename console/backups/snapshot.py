"""Control data and events as they are at one moment, while the server goes on."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from console.backups import control
from console.backups.connections import (
    CONTROL_FILE,
    EVENTS_FILE,
    NOTE_FILE,
    Database,
    connected,
    run,
)
from console.backups.contents import Contents, Header
from console.backups.keys import are_keys_of
from console.backups.versions import refuse_newer
from ingest.folds import FoldLock
from ingest.seals.models import Amendment
from ingest.store.copying.interface import Table
from ingest.store.copying.opening import open_copier
from trust.audit.models import AuditHead
from trust.errors import Conflict, Invalid

# Whatever changes the events first, or afterwards, writes to one of these. Locked in this order.
_LINKS_TO_EVENTS = (FoldLock, Amendment, AuditHead)


@contextmanager
def snapshot(keys: Mapping[str, bytes], folder: Path | None = None) -> Iterator[Contents]:
    """Of this install, or of the embedded one in a folder."""
    if folder and not all((folder / name).is_file() for name in (CONTROL_FILE, EVENTS_FILE)):
        raise Invalid(f"{folder} holds no embedded install.")
    if folder and (folder / NOTE_FILE).exists():
        raise Conflict(f"A restore was cut short in {folder}, so its data is not whole.")
    url = f"sqlite:///{folder / EVENTS_FILE}" if folder else settings.EVENT_STORE_URL
    with ExitStack() as stack:
        copier = stack.enter_context(closing(open_copier(url)))
        database = stack.enter_context(connected(folder))
        migrations, event_schema = control.applied_migrations(database), copier.version()
        refuse_newer("The data", migrations, event_schema)
        if not are_keys_of(database, keys):
            raise Conflict("The keys at hand are not the ones that the database was set up with.")
        events: Iterable[Table] = ()
        with _held_still(folder):
            stack.enter_context(transaction.atomic(database.alias))
            if database.vendor == "postgresql":
                run(database, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            # Both engines take the snapshot at the first read.
            if control.applied_migrations(database) != migrations:
                raise Conflict("An upgrade is under way; try again when it is done.")
            if event_schema:
                events = stack.enter_context(copier.snapshot())
            header = Header(timezone.now(), version("sandwatch"), migrations, event_schema)
        yield Contents(header, keys, control.read_tables(database, migrations), events)


@contextmanager
def _held_still(folder: Path | None) -> Iterator[None]:
    """For the moment in which both snapshots are opened, nothing is folded, expired or rescanned.

    Otherwise a batch could be finished in one and unheard of in the other, and never be folded.
    """
    with connected(folder) as holder:
        run(holder, _lock(holder))
        yield


def _lock(holder: Database) -> str:
    if holder.vendor == "sqlite":
        return "BEGIN IMMEDIATE"
    present = holder.introspection.table_names()
    names = [model._meta.db_table for model in _LINKS_TO_EVENTS if model._meta.db_table in present]
    locks = (f"LOCK TABLE {name} IN EXCLUSIVE MODE" for name in names)
    return "; ".join(["BEGIN", "SET LOCAL lock_timeout = '20s'", *locks])
