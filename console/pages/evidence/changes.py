"""The numbered list of a period's changes, from which an auditor picks a sample."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from console.pages.access import READ_AND_WRITE, Attempt, page
from console.pages.forms import typed, whole_number
from console.pages.periods import requested_period
from evidence.packs.actions import request_pack
from evidence.packs.changes import Change, list_changes
from trust.actors import Actor, Right
from trust.errors import Invalid, Refused

ROWS_PER_PAGE = 200


@page(*READ_AND_WRITE)
def changes(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Right.READ_AUDIT)
    period, attempt = requested_period(request.GET, "30d"), Attempt()
    tenant = request.GET.get("tenant", "").strip() or next(iter(actor.scope.as_list() or []), "")
    if request.method == "POST":
        with attempt.catching(Refused):
            rows = [*request.POST.getlist("row"), *typed(request, "rows").replace(",", " ").split()]
            if not rows:
                raise Invalid("Tick some rows, or type their numbers.")
            made = request_pack(
                actor, start=period.start, end=period.end, tenant=tenant, sample=rows
            )
            return redirect("pack", made.pk)
    listed = list_changes(actor, period.start, period.end, tenant)
    first = whole_number(request.GET, "cursor") or 0
    shown = listed[first : first + ROWS_PER_PAGE]
    context = {
        "period": period,
        "tenant": tenant,
        "rows": [(change, _page_of(change)) for change in shown],
        "count": len(listed),
        "differing": sum(change.reconciled == "no" for change in listed),
        "unprovable": sum(change.reconciled == "expired" for change in listed),
        "next_cursor": first + ROWS_PER_PAGE if first + ROWS_PER_PAGE < len(listed) else None,
        "picked": request.POST.getlist("row"),
        "attempt": attempt,
    }
    return render(request, "pages/evidence/changes.html", context, status=attempt.status)


def _page_of(change: Change) -> str:
    kind, _, number = change.reference.partition("-")
    return reverse(kind, args=[number]) if number.isdecimal() else reverse("audit")
