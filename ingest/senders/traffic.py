"""What became of each sender's records."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Max, Sum

from ingest.senders.models import Sender
from ingest.sources.registry import AUTO
from ingest.storage import event_store
from ingest.store.interface import Tally
from trust.actors import Actor, Right


@dataclass
class Traffic:
    sender: str
    last_seen: datetime
    last_accepted: datetime | None = None
    sources: list[str] = field(default_factory=list)
    accepted: int = 0
    # Latest first.
    causes: list[Tally] = field(default_factory=list)

    @property
    def skipped(self) -> int:
        return self._sum("skipped")

    @property
    def rejected(self) -> int:
        return self._sum("rejected")

    @property
    def refused(self) -> int:
        return self._sum("refused")

    @property
    def last_fault(self) -> datetime | None:
        return next((tally.time for tally in self.causes if tally.outcome != "skipped"), None)

    def _sum(self, outcome: str) -> int:
        return sum(tally.count for tally in self.causes if tally.outcome == outcome)


def list_traffic(actor: Actor) -> list[Traffic]:
    """Most recently seen first."""
    actor.require(Right.VIEW)
    found: dict[str, Traffic] = {}

    def seen(sender: str, source: str, time: datetime) -> Traffic:
        traffic = found.setdefault(sender, Traffic(sender, time))
        traffic.last_seen = max(traffic.last_seen, time)
        traffic.sources = sorted({*traffic.sources, source} - {"", AUTO})
        return traffic

    rows = Sender.objects.filter(**actor.scope.lookup()).values_list("sender", "source")
    for sender, source, last, events in rows.annotate(Max("last_seen"), Sum("events")):
        traffic = seen(sender, source, last)
        traffic.accepted += events
        traffic.last_accepted = traffic.last_seen
    for tally in event_store().tallies(actor.scope):
        seen(tally.sender, tally.source, tally.time).causes.append(tally)
    return sorted(found.values(), key=lambda traffic: traffic.last_seen, reverse=True)
