"""The complete, numbered list of a period's changes and grants, from which auditors sample."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal

from django.db.models import Q
from msgspec import Struct

from evidence.packs.queries import foreign_fleets, scope_of, tenant_for
from evidence.packs.reconciling import Changed, Ledger, reference_of
from fleet.deploys.models import Deploy
from fleet.grants.models import Grant
from fleet.toggles.models import Toggle
from trust.actors import Actor
from trust.audit.expiry import expired_before
from trust.audit.queries import details_of

# In place of what people wrote about the whole install, which may speak of any tenant.
WITHHELD = "(withheld)"

KINDS: dict[str, type[Changed]] = {"deploy": Deploy, "toggle": Toggle, "grant": Grant}
# It is of a period if any of these is in it.
_TIMES = {
    "deploy": ("requested_at", "applied_at", "closed_at"),
    "toggle": ("created_at", "lifted_at"),
    "grant": ("requested_at", "started_at", "revoked_at"),
}


class Change(Struct, kw_only=True):
    number: int = 0
    reference: str
    description: str
    status: str
    tenant: str = ""
    fleet: str = ""
    # Who wrote the version, set the toggle or holds the grant.
    author: str = ""
    requested_by: str
    approver: str = ""
    # Whose action put it in force.
    deployer: str = ""
    requested_at: datetime
    approved_at: datetime | None = None
    applied_at: datetime | None = None
    ended_at: datetime | None = None
    ticket: str = ""
    reason: str = ""
    exception: str = ""
    exception_outcome: str = ""
    exception_reviewed_by: str = ""
    audit_entries: list[int] = []
    # `expired` if the entries that it would be compared with may be gone.
    reconciled: Literal["yes", "no", "expired"] = "no"
    differences: list[str] = []


def list_changes(actor: Actor, start: datetime, end: datetime, tenant: str = "") -> list[Change]:
    """Oldest first. One that only the audit log still knows of is listed too."""
    tenant = tenant_for(actor, tenant)
    changes = _compared(start, end, tenant)
    # A change between reading the log and the rows is no fault, and is gone on a second look.
    if any(change.reconciled == "no" for change in changes):
        return _compared(start, end, tenant)
    return changes


def _compared(start: datetime, end: datetime, tenant: str) -> list[Change]:
    changes, ledger, expired = [], Ledger(), expired_before()
    for row in _rows(start, end, tenant):
        exception = ledger.exception_of(row)
        change = _described(row, ledger, withhold=bool(tenant))
        references = [change.reference]
        if exception:
            references.append(reference_of(exception))
            change.exception, change.exception_outcome = exception.kind, exception.outcome or "open"
            change.exception_reviewed_by = exception.reviewed_by
        change.audit_entries = sorted(e.pk for each in references for e in ledger.about(each))
        if differences := ledger.differences(row):
            earliest = _earliest(change, ledger)
            change.reconciled = "expired" if expired and earliest < expired else "no"
            change.differences = differences
        else:
            change.reconciled = "yes"
        changes.append(change)
    changes += _only_logged(ledger, start, end, tenant, {each.reference for each in changes})
    changes.sort(key=lambda change: (change.requested_at, change.audit_entries))
    for number, change in enumerate(changes, 1):
        change.number = number
    return changes


def _earliest(change: Change, ledger: Ledger) -> datetime:
    """By the log where it can say, so that a row which was backdated does not pass for expired."""
    if entries := ledger.about(change.reference):
        return ledger.began_at(change.reference) or min(change.requested_at, entries[0].time)
    return change.applied_at or change.requested_at


def _rows(start: datetime, end: datetime, tenant: str) -> Iterator[Changed]:
    def within(kind: str) -> Q:
        tests = (Q(**{f"{name}__gte": start, f"{name}__lt": end}) for name in _TIMES[kind])
        return Q(*tests, _connector=Q.OR)

    own = scope_of(tenant).lookup()
    related = ("version", "approval", "exception")
    deploys = Deploy.objects.filter(within("deploy")).exclude(fleet__in=foreign_fleets(tenant))
    yield from deploys.select_related(*related)
    yield from Toggle.objects.filter(within("toggle"), **own)
    yield from Grant.objects.filter(within("grant"), **own).select_related("exception")


def _described(row: Changed, ledger: Ledger, *, withhold: bool) -> Change:
    reference = reference_of(row)
    start = ledger.last(reference, "applied", "set", "adopted", "approved", "emergency_declared")
    fields: dict[str, Any] = {"description": row.description, "reason": row.reason}
    if isinstance(row, Deploy):
        fields |= {"status": row.status, "fleet": row.fleet_id, "ended_at": row.closed_at}
        fields |= {name: getattr(row, name) for name in ("requested_by", "requested_at")}
        fields["applied_at"] = row.applied_at
        if row.version:
            fields |= {"author": row.version.author, "ticket": row.version.ticket}
        if approval := getattr(row, "approval", None):
            fields |= {"approver": approval.approver, "approved_at": approval.created_at}
        if withhold:
            fields |= {name: WITHHELD for name in ("reason", "ticket") if fields.get(name)}
    elif isinstance(row, Toggle):
        fields |= {"status": "in_force" if row.in_force else "ended", "ended_at": row.lifted_at}
        fields |= dict.fromkeys(("author", "requested_by"), row.created_by)
        fields |= dict.fromkeys(("requested_at", "applied_at"), row.created_at)
    else:
        fields |= {"status": row.status.value, "requested_at": row.requested_at}
        fields |= dict.fromkeys(("author", "requested_by"), row.requested_by)
        fields |= {"approver": row.approved_by, "applied_at": row.started_at}
        fields["approved_at"] = row.started_at if row.approved_by else None
        fields["ended_at"] = None if row.live else row.ends_at or row.revoked_at
    if not isinstance(row, Deploy):
        fields |= {"tenant": row.tenant, "fleet": row.fleet}
    return Change(reference=reference, deployer=start.actor if start else "", **fields)


def _only_logged(
    ledger: Ledger, start: datetime, end: datetime, tenant: str, listed: set[str]
) -> Iterator[Change]:
    foreign = foreign_fleets(tenant)
    for reference, entries in ledger.entries.items():
        kind, first = reference.partition("-")[0], entries[0]
        is_theirs = scope_of(tenant).covers(first.tenant)
        if kind == "deploy":
            is_theirs = details_of(first).get("fleet") not in foreign
        if kind in KINDS and is_theirs and reference not in listed and start <= first.time < end:
            number = reference.partition("-")[2]
            row = KINDS[kind].objects.filter(pk=number).first() if number.isdecimal() else None
            # Stamped just before the period, and entered just after it began.
            if row and not ledger.differences(row):
                continue
            yield Change(
                reference=reference,
                description=first.target,
                status="unknown",
                tenant=first.tenant,
                requested_by=first.actor,
                requested_at=first.time,
                audit_entries=[entry.pk for entry in entries],
                differences=["its row is missing from the database, or was moved in time"],
            )
