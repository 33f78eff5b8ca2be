"""An edited period or hold would have the server erase evidence as if it were due."""

from datetime import UTC

import msgspec

from evidence.retention.models import Hold, Retention
from evidence.retention.queries import current_retention, holds_in_force
from trust.audit.models import AuditEntry
from trust.audit.queries import details_of
from trust.audit.verify import BrokenLog

# These entries never expire.
CHANGED, PLACED, RELEASED = "retention.changed", "hold.placed", "hold.released"


def verify_retention() -> None:
    # A change between the two reads is no fault, and is gone on a second look.
    if _fault() and (fault := _fault()):
        raise BrokenLog(fault)


def span_of(hold: Hold) -> dict[str, object]:
    """As its audit entry has it."""
    ends = {"start": hold.start, "end": hold.end}
    return {name: end and msgspec.to_builtins(end.astimezone(UTC)) for name, end in ends.items()}


def _fault() -> str:
    days, owed = Retention().days, {}
    for entry in AuditEntry.objects.filter(action__in=(CHANGED, PLACED, RELEASED)).order_by("pk"):
        said = details_of(entry)
        if entry.action == CHANGED:
            days = said.get("days", {})
        elif entry.action == PLACED:
            owed[said.get("id")] = (entry.tenant, said.get("span"))
        else:
            owed.pop(said.get("id"), None)
    if current_retention().days != days:
        return "The retention periods are not those that the audit log has."
    standing: dict[object, object] = {
        hold.pk: (hold.tenant, span_of(hold)) for hold in holds_in_force()
    }
    lost = (number for number, terms in owed.items() if standing.get(number) != terms)
    return next((f"Legal hold {number} is not as the audit log has it." for number in lost), "")
