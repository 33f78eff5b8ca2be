"""The list of events, with its histogram and facets, or as a live tail."""

import json
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from console.pages.access import page
from console.pages.charts import History
from console.pages.filtering import filtered_page
from console.pages.marks import marks_in
from console.pages.paging import PAGE_SIZE
from console.pages.selections import Selection
from console.pages.signals.facets import facets_of
from console.pages.traces import trace_url
from ingest.queries import page_events
from ingest.store.rows import FIELDS
from sandwatch.events import Redaction, StoredEvent
from sandwatch.redaction import kind_label
from trust.actors import Actor

_TAIL_REACH = timedelta(hours=1)
_UNLISTED = {"excerpt", "similarity"}
_PROPERTIES = [name for name in StoredEvent.__struct_fields__ if name in set(FIELDS) - _UNLISTED]


@dataclass(frozen=True)
class EventRow:
    event: StoredEvent
    # What a click on one of its values narrows.
    among: Selection

    @property
    def subject(self) -> str:
        return self.event.destination or self.event.tool or self.event.resource

    @property
    def trace_url(self) -> str:
        return trace_url(self.event.session, self.event.tenant, self.event.time)

    @property
    def properties(self) -> list[tuple[str, str, str]]:
        """Name, value, and the address of events that share it."""
        values = ((name, getattr(self.event, name)) for name in _PROPERTIES)
        return [
            (name, str(value), self.among.having(**{name: str(value)}).url)
            for name, value in values
            if value not in ("", None)
        ]

    @property
    def attributes(self) -> str:
        attributes = self.event.attributes
        return json.dumps(attributes, indent=2, ensure_ascii=False) if attributes else ""

    @property
    def redactions(self) -> list[tuple[str, Redaction]]:
        return [(kind_label(redaction.kind), redaction) for redaction in self.event.redactions]


@page()
def events(request: HttpRequest, actor: Actor) -> HttpResponse:
    def read(selection: Selection) -> dict[str, Any]:
        cursor = request.GET.get("cursor") or None
        if request.GET.get("tail") and selection.period.range and not cursor:
            return _tail(selection)
        found = page_events(actor, selection.where, limit=PAGE_SIZE, cursor=cursor)
        return {
            "rows": [EventRow(event, selection) for event in found.events],
            "next_cursor": found.next_cursor,
            "history": History(selection, marks_in(actor, selection.period)),
            "facets": facets_of(selection),
        }

    return filtered_page(request, actor, "pages/signals/events.html", read, own=["tail"])


def _tail(selection: Selection) -> dict[str, Any]:
    """Nothing is summed and little is searched, so that it can be read every second."""
    period = selection.period
    where = replace(selection.where, start=max(period.start, timezone.now() - _TAIL_REACH))
    found = page_events(selection.actor, where, limit=PAGE_SIZE)
    rows = [EventRow(event, selection) for event in found.events]
    return {"rows": rows, "is_tail": True, "refresh_seconds": 1}
