"""Rescans the event text that was folded into the control database."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import TypeVar

from django.db import connection, transaction

from ingest.credentials.locking import lock_register
from ingest.credentials.models import Credential, Sighting
from ingest.destinations.models import Destination
from ingest.rescan_events import RescanFailed, rescanned
from ingest.seals.models import Seal
from ingest.senders.models import Sender
from ingest.store.sqlite import wipe_deleted
from sandwatch.evidence.seals import SEAL_ACTIONS
from sandwatch.redaction import Redactor
from trust.audit.expiry import expire_entries
from trust.audit.models import AuditEntry

Clean = Callable[[str], str]
Record = TypeVar("Record", Sender, Sighting, Destination)

_ROWS_PER_READ = 500


def clean_records(redactor: Redactor) -> None:
    clean = lru_cache(maxsize=4096)(partial(rescanned, redactor=redactor))
    _clean_all(Sender, ("runner", "tenant"), clean, _save_sender)
    _clean_all(Sighting, ("tenant", *Sighting.LISTS), clean, _save_sighting)
    _clean_all(Destination, ("tenant", "domain"), clean, _save_destination)
    _forget_tenants(clean)


def purge_records() -> None:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            wipe_deleted(lambda sql: cursor.execute(sql).fetchall())


def _forget_tenants(clean: Clean) -> None:
    """An entry cannot be edited, so the spent seals of a tenant named by a secret expire early."""
    entries = AuditEntry.objects.filter(action__in=SEAL_ACTIONS)
    for tenant in list(entries.values_list("tenant", flat=True).distinct()):
        with suppress(RescanFailed):
            if clean(tenant) != tenant and not Seal.objects.filter(tenant=tenant).exists():
                own = entries.filter(tenant=tenant).order_by("pk").values_list("pk", flat=True)
                while ids := list(own[:_ROWS_PER_READ]):
                    expire_entries(ids, None)


def _clean_all(
    model: type[Record], fields: tuple[str, ...], clean: Clean, save: Callable[[Record], None]
) -> None:
    last = 0
    while rows := list(model.objects.filter(pk__gt=last).order_by("pk")[:_ROWS_PER_READ]):
        last = rows[-1].pk
        for pk in [row.pk for row in rows if _clean(row, fields, clean)]:
            with transaction.atomic():
                # A folder may have changed the row since it was read.
                lock_register()
                for row in model.objects.filter(pk=pk):
                    _clean(row, fields, clean)
                    save(row)


def _clean(row: Record, fields: tuple[str, ...], clean: Clean) -> bool:
    before = [getattr(row, name) for name in fields]
    for name, value in zip(fields, before, strict=True):
        with suppress(RescanFailed):
            is_list = isinstance(value, list)
            setattr(row, name, list(dict.fromkeys(map(clean, value))) if is_list else clean(value))
    return before != [getattr(row, name) for name in fields]


def _save_sender(row: Sender) -> None:
    """Events that came under the new rules may have made a row with the clean names already."""
    same = {name: getattr(row, name) for name in ("sender", "runner", "tenant", "fleet")}
    for twin in Sender.objects.filter(**same).exclude(pk=row.pk):
        row.events, row.dropped = row.events + twin.events, row.dropped + twin.dropped
        row.first_seen = min(row.first_seen, twin.first_seen)
        row.last_seen = max(row.last_seen, twin.last_seen)
        twin.delete()
    row.save()


def _save_sighting(row: Sighting) -> None:
    twins = Sighting.objects.filter(credential=row.credential_id, tenant=row.tenant)
    for twin in twins.exclude(pk=row.pk):
        row.absorb(twin)
        twin.delete()
    row.save()
    # An open alert's title may quote the sighting.
    Credential.objects.filter(pk=row.credential_id).update(changed=True)


def _save_destination(row: Destination) -> None:
    row.domain = row.domain[:253]
    for twin in Destination.objects.filter(tenant=row.tenant, domain=row.domain).exclude(pk=row.pk):
        row.first_seen_at = min(row.first_seen_at, twin.first_seen_at)
        row.last_seen_at = max(row.last_seen_at, twin.last_seen_at)
        twin.delete()
    row.save()
