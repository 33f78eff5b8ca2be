from django.db.models import QuerySet

from trust.actors import Actor, Right
from trust.audit.models import AuditEntry


def audit_entries(reader: Actor, /, *, actor: str = "", action: str = "") -> QuerySet[AuditEntry]:
    """Newest first. `action` may be the part before the dot, such as `toggle`."""
    reader.require(Right.READ_AUDIT)
    entries = AuditEntry.objects.filter(**reader.scope.lookup()).order_by("-id")
    if actor:
        entries = entries.filter(actor=actor)
    if "." in action:
        entries = entries.filter(action=action)
    elif action:
        entries = entries.filter(action__startswith=f"{action}.")
    return entries
