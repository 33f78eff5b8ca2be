"""One session's events, in the order in which they happened."""

from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from console.pages.access import page
from console.pages.periods import RANGES, Period, requested_time, written
from console.pages.selections import Selection
from console.pages.signals.events import EventRow
from fleet.toggles.kinds import Kind
from ingest.queries import page_events
from ingest.sequences import in_order
from ingest.store.interface import Filter, total
from trust.actors import Actor
from trust.errors import Invalid

# No index leads to a session, so it is looked for this far on either side of `at`.
_REACH = timedelta(hours=24)
_LEAD_IN = 100
_ROWS = 300
_FACTS = ("tenant", "user", "role", "runner")
# A session that was heard from so lately may still be running.
_RUNNING = timedelta(minutes=5)


@page()
def trace(request: HttpRequest, actor: Actor) -> HttpResponse:
    if not (session := request.GET.get("session")):
        raise Invalid("Name a `session`, or open its trace from one of its events.")
    named = {"session": session} | ({"tenant": t} if (t := request.GET.get("tenant")) else {})
    equals = {name: [value] for name, value in named.items()}
    asked = requested_time(request.GET, "at")
    at = asked or _latest(actor, equals)
    whole = Selection(actor, Period(at - _REACH, at + _REACH), equals)
    context = {
        "session": session,
        "selection": whole,
        "at": asked,
        **_steps(whole, at, request.GET.get("cursor") or None),
        **_summary(whole, named),
    }
    return render(request, "pages/signals/trace.html", context)


def _latest(actor: Actor, equals: dict[str, list[str]]) -> datetime:
    now = timezone.now()
    events = page_events(actor, Filter(now - RANGES["30d"], now + _REACH, equals), limit=1).events
    return events[0].time if events else now


def _steps(whole: Selection, at: datetime, cursor: str | None) -> dict[str, Any]:
    actor, period = whole.actor, whole.period
    before = page_events(actor, Filter(period.start, at, whole.equals), limit=_LEAD_IN)
    start = before.events[-1].time if before.events else at
    where = Filter(start, period.end, whole.equals)
    found = page_events(actor, where, limit=_ROWS, cursor=cursor, oldest_first=True)
    events = sorted(found.events, key=in_order)
    pauses = [b.time - a.time for a, b in zip(events[:1] + events, events, strict=False)]
    is_running = events and not found.next_cursor and timezone.now() - events[-1].time < _RUNNING
    return {
        "steps": [(EventRow(e, whole), pause) for e, pause in zip(events, pauses, strict=True)],
        "earlier": written(events[0].time) if events and (cursor or before.next_cursor) else "",
        "next_cursor": found.next_cursor,
        "refresh_seconds": 5 if is_running else None,
    }


def _summary(whole: Selection, named: dict[str, str]) -> dict[str, Any]:
    groups = whole.groups(*_FACTS)
    facts = {name: sorted({g.key[n] for g in groups} - {""}) for n, name in enumerate(_FACTS)}
    tenants = {group.key[0] for group in groups}
    scope = {"tenant": tenants.pop()} if len(tenants) == 1 else {}
    return {
        "facts": facts,
        "totals": total(groups),
        "invalidation": urlencode({"kind": Kind.INVALIDATE_SESSIONS, **scope, **named}),
    }
