"""A fleet's recent calls, counted by all that a bundle tells apart."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from ingest.storage import event_store
from ingest.store.interface import OVERFLOW, Filter
from sandwatch.events import Event, StoredEvent
from sandwatch.policy.decision import Call, call_from_event
from sandwatch.redaction.markers import MARKER
from trust.scope import Scope

SPAN = timedelta(days=7)
_PAGE = 1000
_OUTLINED = {"tool_call": ("tool", "role"), "egress": ("destination",)}


class Shape(NamedTuple):
    """Calls of one shape get one answer from a bundle, but for budgets and confirmations."""

    type: Any
    tool: str
    destination: str
    role: str
    endpoint: str
    tenant: str
    user: str
    source: str

    @classmethod
    def of(cls, event: StoredEvent) -> "Shape":
        return cls(*(getattr(event, name) for name in cls._fields))

    def call(self, time: datetime) -> Call | None:
        """None if the events do not say what was called, or say it only redacted."""
        judged = (self.tool, self.destination, self.role, self.endpoint)
        if any(MARKER.search(value.encode()) for value in judged):
            return None
        fields = {name: value for name, value in self._asdict().items() if name != "source"}
        return call_from_event(Event(time=time, **fields))


@dataclass(frozen=True)
class Traffic:
    scope: Scope
    where: Filter
    start: datetime
    end: datetime

    @classmethod
    def recent(cls, scope: Scope, fleet: str) -> "Traffic":
        end = timezone.now()
        equals = {"fleet": [fleet], "type": ["tool_call", "egress"]}
        return cls(scope, Filter(end - SPAN, end, equals), end - SPAN, end)

    def only(self, **equals: Sequence[str]) -> "Traffic":
        return replace(self, where=replace(self.where, equals={**self.where.equals, **equals}))

    def counts(self, *fields: str) -> dict[tuple[str, ...], int]:
        groups = event_store().aggregate(self.scope, self.where, group_by=fields)
        return {group.key: group.totals.events for group in groups}

    def shapes(self) -> Counter[Shape]:
        return Counter({Shape(*key): n for key, n in self.counts(*Shape._fields).items()})

    def outlines(self) -> Counter[Shape]:
        """Shapes that may lack all but type, tool, role and destination, which rollups know."""
        found = Counter[Shape]()
        for kind, fields in _OUTLINED.items():
            own = self.only(type=[kind])
            counts = own.counts(*fields)
            # No rollup has both the tool and where it reached.
            has_both = kind == "tool_call" and any(name for (name,) in own.counts("destination"))
            if has_both or any(OVERFLOW in key for key in counts):
                found += own.shapes()
                continue
            blank = Shape(kind, *[""] * (len(Shape._fields) - 1))
            for key, count in counts.items():
                found[blank._replace(**dict(zip(fields, key, strict=True)))] = count
        return found

    def events(self) -> Iterator[StoredEvent]:
        """Newest first."""
        cursor = None
        while True:
            page = event_store().page(self.scope, self.where, limit=_PAGE, cursor=cursor)
            yield from page.events
            if not (cursor := page.next_cursor):
                return
