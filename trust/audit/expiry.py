"""Expiry takes an entry's body and salt, never its leaf, and says so in the log."""

from collections.abc import Iterable
from datetime import datetime

import msgspec
from django.db import transaction

from trust.actors import SYSTEM
from trust.audit.log import record
from trust.audit.models import AuditEntry
from trust.audit.queries import details_of, every_entry

# These entries never expire, since they are what tells expiry from erasure.
EXPIRED = "retention.audit_expired"


@transaction.atomic
def expire_entries(ids: Iterable[int], before: datetime | None) -> None:
    """`before` is the limit that they have passed; None if they go for another reason."""
    ids = sorted(ids)
    blanks = dict.fromkeys(("tenant", "actor", "action", "target", "body", "salt"), "")
    AuditEntry.objects.filter(pk__in=ids).update(**blanks)
    record(SYSTEM, EXPIRED, "audit entries", before=before, entries=len(ids), ranges=_ranges(ids))


def expired_before() -> datetime | None:
    """Entries older than this may have expired."""
    limits = (details_of(entry).get("before") for entry in _records())
    return max((datetime.fromisoformat(limit) for limit in limits if limit), default=None)


def is_recorded_as_expired(number: int) -> bool:
    return any(first <= number <= last for first, last in expired_ranges())


def expired_ranges() -> list[tuple[int, int]]:
    """The first and last entry of each run that has expired, in order."""
    ranges: list[tuple[int, int]] = []
    for entry in _records():
        try:
            ranges += [(int(first), int(last)) for first, last in entry.details["ranges"]]
        except (KeyError, TypeError, ValueError, msgspec.DecodeError):
            continue  # Verification names the entry once it gets there.
    return sorted(ranges)


def _records() -> Iterable[AuditEntry]:
    return every_entry(AuditEntry.objects.filter(action=EXPIRED))


def _ranges(ids: list[int]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for number in ids:
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return ranges
