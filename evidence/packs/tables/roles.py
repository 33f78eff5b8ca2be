"""Who held which role, worked back from today's accounts through the audit log."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from evidence.packs.accounts import account_history, altered_accounts
from evidence.packs.selection import Selection
from trust.audit.models import AuditEntry
from trust.audit.queries import details_of
from trust.people.models import User
from trust.scope import Scope


class Holding(Struct, kw_only=True):
    person: str
    roles: list[str]
    # Null stands for every tenant.
    tenants: list[str] | None
    automation: bool
    since: datetime
    # Null while it lasts.
    until: datetime | None
    # Empty once the entry has expired.
    given_by: str
    # False if the account is not as the audit log has it.
    matches_log: bool


def holdings(chosen: Selection) -> list[Holding]:
    history, altered = account_history(), altered_accounts(chosen.tenant)
    found = []
    for user in User.objects.order_by("name"):
        own = [
            each
            for each in _holdings(user, history[user.name], chosen.tenant, altered)
            if each.since < chosen.end and (each.until is None or each.until > chosen.start)
        ]
        found += own[::-1]
        chosen.cited.update(entry.pk for entry in history[user.name] if own)
    return found


def _holdings(
    user: User, entries: list[AuditEntry], tenant: str, altered: list[str]
) -> Iterator[Holding]:
    """Newest first. A disabled account holds nothing."""
    roles, tenants, is_active, until = user.roles, user.tenants, user.is_active, None

    def holds() -> bool:
        return bool(is_active and roles) and (not tenant or Scope.of(tenants).covers(tenant))

    def holding(since: datetime, given_by: str) -> Holding:
        return Holding(
            person=user.name,
            roles=roles,
            tenants=[tenant] if tenant and tenants else tenants,
            automation=user.automation,
            since=since,
            until=until,
            given_by=given_by,
            matches_log=user.name not in altered,
        )

    for entry in reversed(entries):
        if holds():
            yield holding(entry.time, entry.actor)
        if entry.action == "user.created":
            return
        until, roles = entry.time, details_of(entry).get("before", roles)
        tenants = details_of(entry).get("tenants_before", tenants)
        is_active = {"user.disabled": True, "user.enabled": False}.get(entry.action, is_active)
    if holds():
        yield holding(user.created_at, "")
