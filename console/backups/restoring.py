"""A restore: check, keep what is there, replace it, and see to what has come back to life."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from console.backups import keyring, unfinished
from console.backups.contents import Contents, Header
from console.backups.gate import sole_use
from console.backups.keeping import keep_present_data
from console.backups.keys import are_keys_of
from console.backups.narrowings import Narrowings, narrow_again, read_narrowings
from console.backups.replacing import refuse_unfit, replace_data, store_digest
from console.nodes.keys import digest_of
from console.nodes.models import Node
from fleet.opa.actions import hold_opa
from fleet.opa.queries import held_runners
from fleet.runners.models import LEASE, Lease
from runbooks.notifications.models import Notification
from trust.actors import SYSTEM
from trust.audit.log import record
from trust.errors import Conflict
from trust.people.models import SignInLink


def restore(contents: Contents, keep_in: Path, tell: Callable[[str], None]) -> list[str]:
    """The caller has checked the contents for damage. Return what the operator has to know."""
    refuse_unfit(contents)
    with sole_use():
        note = unfinished.read_note()
        if note is None:
            note = _prepare(contents.keys, keep_in)
            unfinished.write_note(note)
        elif note.store != store_digest():
            raise Conflict(f"A {note.command} into another event store was cut short here.")
        if note.kept:
            tell(f"What was here is kept in {note.kept}. Restore that to undo this.")
        replace_data(contents)
        is_ours = note.narrowings and note.narrowings.root_digest == _root(contents.keys)
        notes = list(_settle(contents.header, note.narrowings if is_ours else None))
        unfinished.remove_note()
    return notes


def _prepare(given: Mapping[str, bytes], keep_in: Path) -> unfinished.Note:
    keys, narrowings = keyring.read_keys(settings.KEYS_DIR), None
    with suppress(DatabaseError):
        # This machine's keys may be ones that were made up when the real ones went missing.
        if not are_keys_of(connection, keys) and are_keys_of(connection, given):
            keys = dict(given)
        narrowings = read_narrowings(_root(keys))
    kept = keep_present_data(keep_in, keys)
    return unfinished.Note(
        command="restore", store=store_digest(), kept=str(kept or ""), narrowings=narrowings
    )


def _root(keys: Mapping[str, bytes]) -> str:
    return digest_of(keys["root"])


def _settle(header: Header, narrowings: Narrowings | None) -> Iterator[str]:
    taken = f"{header.taken_at:%Y-%m-%d %H:%M} UTC"
    with transaction.atomic():
        # Only a live lease is pushed to, and a runner renews it by saying which state it holds.
        lapsed = timezone.now() - LEASE
        Lease.objects.filter(renewed_at__gt=lapsed).update(renewed_at=lapsed)
        Node.objects.all().delete()
        Session.objects.all().delete()
        SignInLink.objects.all().delete()
        record(SYSTEM, "install.restored", "the install", taken_at=taken, program=header.program)
    hold_opa(SYSTEM, reason=f"The backup of {taken} was restored.")
    if narrowings:
        yield from narrow_again(narrowings)
    else:
        yield (
            "There was no later data of this install to read. Runners will bring back the toggles "
            "that they hold. Roles, tenants, passwords and authenticators are as they were at the "
            "backup. Do again what was done since: revoke tokens, disable people, take away roles "
            "and tenants, change passwords and authenticators, and place legal holds."
        )
    yield (
        "Everyone is signed out. Channels and retention are as they were then; accounts, roles "
        "and tokens given since are gone."
    )
    if waiting := Notification.objects.exclude(due_at=None).count():
        yield f"Notifications that were waiting then, and may now be sent twice: {waiting:,}."
    if held := held_runners(SYSTEM):
        yield (
            f"OPA runners that are held, and that no toggle reaches: {len(held):,}. Check the "
            "toggles, then run `sandwatch opa release --reason …`."
        )
