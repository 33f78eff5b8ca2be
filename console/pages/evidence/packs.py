"""Evidence packs: asking for one, watching it being made, and fetching it."""

from datetime import timedelta
from typing import cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from console.pages.access import READ_AND_WRITE, Attempt, page
from console.pages.evidence.days import quarters, typed_days
from console.pages.forms import typed
from console.pages.paging import newest_first
from evidence.packs.actions import download_pack, request_pack
from evidence.packs.queries import get_pack, list_packs
from trust.actors import Actor
from trust.errors import NotFound, Refused

GAPS = {
    "integrity": "Signs of tampering or damage",
    "unreconciled": "Changes that differ from the audit log",
    "unsealed_events": "Events that no seal covers",
    "expired": "Expired data",
    "silent_runner": "Silences of runners",
    "sequence_gap": "Gaps in sequence numbers",
    "dropped_events": "Reports of dropped events",
    "rejected_records": "Hours with rejected records",
    "not_measured": "What was not measured",
    "left_out": "What was left out",
}


@page(*READ_AND_WRITE)
def packs(request: HttpRequest, actor: Actor) -> HttpResponse:
    listed, attempt = list_packs(actor), Attempt()
    if request.method == "POST":
        with attempt.catching(Refused):
            start, end = typed_days(request)
            tenant, events = typed(request, "tenant"), "events" in request.POST
            made = request_pack(actor, start=start, end=end, tenant=tenant, events=events)
            return redirect("pack", made.pk)
    found, today = newest_first(request, listed), timezone.now().date()
    usual = {"first_day": str(today - timedelta(days=30)), "last_day": str(today)}
    context = {
        "packs": found.rows,
        "next_cursor": found.next_cursor,
        "attempt": attempt,
        "form": request.POST or usual,
        "quarters": quarters(today),
        "refresh_seconds": 2 if any(each.is_unfinished for each in found.rows) else 0,
    }
    return render(request, "pages/evidence/packs.html", context, status=attempt.status)


@page("POST")
def export(request: HttpRequest, actor: Actor, kind: str, number: int) -> HttpResponse:
    """The button on an alert's page, and on a grant's."""
    if kind not in ("incident", "grant"):
        raise NotFound("A pack is of an incident or a grant.")
    incident, grant = (number, None) if kind == "incident" else (None, number)
    return redirect("pack", request_pack(actor, incident=incident, grant=grant, events=True).pk)


@page()
def pack(request: HttpRequest, actor: Actor, pack_id: int) -> HttpResponse:
    found = get_pack(actor, pack_id)
    context = {
        "pack": found,
        "gaps": [(label, found.gaps[kind]) for kind, label in GAPS.items() if kind in found.gaps],
        "refresh_seconds": 1 if found.is_unfinished else 0,
    }
    return render(request, "pages/evidence/pack.html", context)


@page("GET")
def download(request: HttpRequest, actor: Actor, pack_id: int) -> HttpResponse:
    return cast(HttpResponse, download_pack(actor, pack_id))
