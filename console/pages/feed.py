"""Whether events are arriving, so that silence is never shown as calm."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from ingest.queries import page_events
from ingest.store.interface import Filter
from trust.actors import Actor

SILENCE = timedelta(minutes=2)
# An event stamped further ahead than this would keep a dead feed looking alive.
_CLOCK_SKEW = timedelta(minutes=1)


@dataclass(frozen=True)
class Feed:
    last_event_at: datetime | None

    @property
    def is_alive(self) -> bool:
        return self.last_event_at is not None and timezone.now() - self.last_event_at < SILENCE


def feed_of(actor: Actor) -> Feed:
    events = page_events(actor, Filter(end=timezone.now() + _CLOCK_SKEW), limit=1).events
    return Feed(events[0].time if events else None)
