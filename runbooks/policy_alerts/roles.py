"""Notices of who may approve, so that an admin cannot quietly make a second approver."""

from django.utils import timezone

from ingest.detectors.findings import Finding, Span
from runbooks.policy_alerts.once import LOOK_BACK, report_once
from trust.actors import SYSTEM, Role
from trust.audit.models import AuditEntry
from trust.people.models import User

SIGNAL = "role_change"
_POWERFUL = (Role.APPROVER, Role.ADMIN)


def notice_role_changes() -> None:
    entries = AuditEntry.objects.filter(
        time__gte=timezone.now() - LOOK_BACK,
        action__in=("user.created", "user.roles_changed", "user.enabled"),
    )
    report_once(
        Finding(
            signal=SIGNAL,
            key=f"{SIGNAL}:{entry.leaf}",
            severity="ticket",
            title=title,
            span=Span(entry.time, entry.time),
            count=1,
        )
        # A shell on the server is trusted, and is how an install gets its first people.
        for entry in entries.exclude(actor=SYSTEM.label, action="user.created").order_by("id")
        if (title := _title(entry))
    )


def _title(entry: AuditEntry) -> str:
    if entry.action == "user.roles_changed":
        before, after = (", ".join(entry.details[key]) or "none" for key in ("before", "after"))
        changed = f"{entry.actor} changed the roles of {entry.target} from {before} to {after}"
        return "" if before == after else changed
    if entry.action == "user.created":
        verb, roles = "created", entry.details["roles"]
    else:
        user = User.objects.filter(name=entry.target).first()
        verb, roles = "enabled", user.roles if user else []
    powers = " and ".join(role for role in roles if role in _POWERFUL)
    return powers and f"{entry.actor} {verb} the account {entry.target}, which is an {powers}"
