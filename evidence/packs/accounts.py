"""Compares accounts with what the audit log says of them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from trust.audit.expiry import expired_before
from trust.audit.models import AuditEntry
from trust.audit.queries import details_of, every_entry
from trust.people.models import User

_ACTIONS = (
    *("user.created", "user.roles_changed", "user.tenants_changed"),
    *("user.disabled", "user.enabled"),
)


def account_history() -> dict[str, list[AuditEntry]]:
    """By name, oldest first."""
    history = defaultdict(list)
    for entry in every_entry(AuditEntry.objects.filter(action__in=_ACTIONS)):
        history[entry.target].append(entry)
    return history


def altered_accounts(tenant: str = "") -> list[str]:
    """Those that can act on the tenant or, with none, all, and those that are gone."""
    # A change between the two reads is no fault, and is gone on a second look.
    return sorted((found := _altered(tenant)) and found & _altered(tenant))


def _altered(tenant: str) -> set[str]:
    history, expired, found = account_history(), expired_before(), set()
    for user in User.objects.all():
        entries = history.pop(user.name, [])
        is_theirs = not tenant or user.actor.scope.covers(tenant)
        if is_theirs and not _agrees(user, entries, expired):
            found.add(user.name)
    return found if tenant else found | history.keys()


def _agrees(user: User, entries: Sequence[AuditEntry], expired: datetime | None) -> bool:
    logged: dict[str, object] = {}
    # A hold can keep an old entry while the one that followed it expires.
    for entry in (each for each in entries if not expired or each.time >= expired):
        said = details_of(entry)
        if entry.action == "user.created":
            logged = {name: said.get(name) for name in ("roles", "tenants", "automation")}
        if entry.action == "user.roles_changed":
            logged["roles"] = said.get("after")
        elif entry.action == "user.tenants_changed":
            logged["tenants"] = said.get("tenants")
        else:
            logged["is_active"] = entry.action != "user.disabled"
    is_known = "automation" in logged or bool(expired and user.created_at < expired)
    return is_known and all(getattr(user, name) == value for name, value in logged.items())
