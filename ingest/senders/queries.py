from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Max, Min, Q, Sum
from django.utils import timezone

from ingest.senders.models import Sender
from trust.scope import Scope

MAX_LISTED = 1000


@dataclass(frozen=True)
class SenderSummary:
    fleet: str
    # Empty for a shipper's events that name no runner.
    runner: str
    sender: str
    source: str
    first_seen: datetime
    last_seen: datetime
    events: int
    dropped: int
    # The longest lately, after which it sent again.
    pause: timedelta


def list_senders(scope: Scope) -> list[SenderSummary]:
    """Most recently seen first, counting only the scope's tenants."""
    lately = timezone.now() - timedelta(days=7)
    rows = (
        Sender.objects.filter(**scope.lookup())
        .values("fleet", "runner", "sender")
        .annotate(
            a_source=Max("source"),
            first=Min("first_seen"),
            last=Max("last_seen"),
            total=Sum("events"),
            lost=Sum("dropped"),
            longest=Max("pause", filter=Q(last_seen__gt=lately), default=timedelta()),
        )
        .order_by("-last", "runner")
        .values_list(
            "fleet", "runner", "sender", "a_source", "first", "last", "total", "lost", "longest"
        )
    )
    return [SenderSummary(*row) for row in rows[:MAX_LISTED]]
