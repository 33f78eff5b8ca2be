"""One credential, on its own page and on its alert's."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages import periods
from console.pages.access import page
from console.pages.paging import newest_first
from console.pages.signals.events import EventRow
from console.pages.signals.secrets_detections import Detections
from console.pages.signals.secrets_entries import Shown
from ingest.credentials.actions import SETTABLE
from ingest.credentials.entries import Entry
from ingest.credentials.models import LIVE
from ingest.credentials.queries import get_entry
from ingest.queries import page_events
from runbooks.alerts.models import Alert
from runbooks.leaks.queries import alerts_of, credentials_of
from trust.actors import Actor
from trust.errors import Unavailable

_SAMPLES = 6
_LISTED = 10


@page()
def secret(request: HttpRequest, actor: Actor, fingerprint: str) -> HttpResponse:
    entry = get_entry(actor, fingerprint)
    context = _details(request, Shown(actor, entry)) | {
        "alerts": alerts_of(actor, entry.credential)[:_LISTED],
        "may_name": actor.scope.covers(""),
        "refresh_seconds": 5,
    }
    return render(request, "pages/signals/secret.html", context)


def leak_details(request: HttpRequest, actor: Actor, alert: Alert) -> dict[str, Any]:
    """For a `secret_leak` alert: its one credential in full, or a list of its many."""
    members = credentials_of(actor, alert)
    found = newest_first(request, members)
    shown = [Shown(actor, Entry.of(row)) for row in found.rows]
    if len(shown) == 1 and "cursor" not in request.GET:
        return _details(request, shown[0])
    escaped = credentials_of(actor, alert, left=True).filter(state__in=LIVE)
    return {
        "escaped": [Shown(actor, Entry.of(row)) for row in escaped[:_LISTED]],
        "credentials": shown,
        "next_cursor": found.next_cursor,
        "total": members.count(),
    }


def _details(request: HttpRequest, shown: Shown) -> dict[str, Any]:
    context: dict[str, Any] = {"shown": shown, "entry": shown.entry, "states": SETTABLE}
    events = shown.events
    if any(request.GET.get(name) for name in periods.PARAMETERS):
        context["period"] = periods.requested_period(request.GET)
        events = replace(events, period=context["period"])
    # It can still be marked as rotated while events cannot be read.
    with suppress(Unavailable):
        samples = page_events(shown.actor, events.where, limit=_SAMPLES).events
        context["samples"] = [EventRow(event, events) for event in samples]
        context["detections"] = Detections(events)
    return context
