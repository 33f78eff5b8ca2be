from collections.abc import Iterator
from typing import Any

import msgspec
from django.db.models import QuerySet

from sandwatch.evidence.seals import SEAL_ACTIONS
from trust.actors import Actor, Right
from trust.audit.models import AuditEntry

_ENTRIES_PER_READ = 1000


def audit_entries(reader: Actor, /, *, actor: str = "", action: str = "") -> QuerySet[AuditEntry]:
    """Newest first. `action` may be the part before the dot, such as `toggle`.

    Seals would drown all else, so they are listed only when asked for.
    """
    reader.require(Right.READ_AUDIT)
    entries = AuditEntry.objects.filter(**reader.scope.lookup()).order_by("-id")
    if actor:
        entries = entries.filter(actor=actor)
    if "." in action:
        entries = entries.filter(action=action)
    elif action:
        entries = entries.filter(action__startswith=f"{action}.")
    else:
        entries = entries.exclude(action__in=("", *SEAL_ACTIONS))
    return entries


def details_of(entry: AuditEntry) -> dict[str, Any]:
    """Empty if the body is damaged, which verification reports."""
    try:
        return entry.details
    except msgspec.DecodeError:
        return {}


def every_entry(entries: QuerySet[AuditEntry]) -> Iterator[AuditEntry]:
    """Oldest first, in short reads that hold neither much memory nor a snapshot."""
    last = 0
    while found := list(entries.filter(pk__gt=last).order_by("pk")[:_ENTRIES_PER_READ]):
        yield from found
        last = found[-1].pk
