"""How long each kind of data is kept, and the legal holds."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.evidence.days import typed_days
from console.pages.forms import typed, whole_number
from console.pages.paging import newest_first
from evidence.retention.actions import place_hold, release_hold, set_retention
from evidence.retention.models import FEWEST_DAYS
from evidence.retention.queries import get_retention, list_holds
from trust.actors import Actor

_KINDS = {
    "excerpts": ("Excerpts", "The free text of events: excerpts and attributes"),
    "events": ("Events", "All else about each event"),
    "rollups": ("Rollups", "The counts behind charts and reviews"),
    "audit": ("Audit log", "Entries, and the events that approvals and grants cite"),
}


@page(*READ_AND_WRITE)
def retention(request: HttpRequest, actor: Actor) -> HttpResponse:
    kept, attempt, is_hold = get_retention(actor), Attempt(), "hold" in request.POST
    if request.method == "POST":
        with attempt.catching():
            messages.success(request, (_place_hold if is_hold else _set_periods)(request, actor))
            return redirect("retention")
    holds = newest_first(request, list_holds(actor))
    context = {
        "kinds": [
            {
                "name": name,
                "label": label,
                "about": about,
                "days": kept.days[name],
                "typed": request.POST.get(name, kept.days[name]),
                "fewest": FEWEST_DAYS[name],
                "limit": kept.limit(name).date().isoformat(),
            }
            for name, (label, about) in _KINDS.items()
        ],
        "holds": holds.rows,
        "next_cursor": holds.next_cursor,
        "hold_attempt" if is_hold else "periods_attempt": attempt,
    }
    return render(request, "pages/evidence/retention.html", context, status=attempt.status)


@button
def release(request: HttpRequest, actor: Actor, hold_id: int) -> str:
    release_hold(actor, hold_id, reason=typed(request, "reason"))
    return "Released. Someone else will be asked to review that."


def _set_periods(request: HttpRequest, actor: Actor) -> str:
    days = {name: whole_number(request.POST, name) or 0 for name in _KINDS}
    set_retention(actor, reason=typed(request, "why"), **days)
    return "Retention is saved."


def _place_hold(request: HttpRequest, actor: Actor) -> str:
    start, end = typed_days(request)
    reason, tenant = typed(request, "reason"), typed(request, "tenant")
    return f"Hold placed: {place_hold(actor, reason=reason, tenant=tenant, start=start, end=end)}."
