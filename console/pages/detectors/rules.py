"""People's own rules, made from the event filter in the page's address."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages import periods
from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.forms import typed, whole_number
from ingest.filters import checked_series, without
from runbooks.tuning import actions
from runbooks.tuning.rules import PREFIX
from trust.actors import Actor, Right


@page(*READ_AND_WRITE)
def new_rule(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Right.CHANGE_POLICY, tenant="")
    query = without(request.GET, *periods.PARAMETERS, "cursor", "limit")
    series, attempt, asked = checked_series(dict(query.lists())), Attempt(), None
    if request.method == "POST":
        with attempt.catching():
            draft: dict[str, Any] = {
                "name": typed(request, "name"),
                "series": series,
                "count": whole_number(request.POST, "count") or 0,
                "severity": typed(request, "severity"),
            }
            if "save" in request.POST:
                rule = actions.add_rule(actor, **draft)
                messages.success(request, f"Added the rule {rule.name}.")
                return redirect("detector", PREFIX + rule.name)
            asked = actions.preview_rule(actor, **draft)
    context = {
        "conditions": [
            (name, value if isinstance(value, str) else " or ".join(value))
            for name, value in series.items()
        ],
        "query": query.urlencode(),
        "attempt": attempt,
        "preview": asked,
    }
    return render(request, "pages/detectors/rule.html", context, status=attempt.status)


@button
def remove(request: HttpRequest, actor: Actor, name: str) -> str:
    actions.remove_rule(actor, name.removeprefix(PREFIX))
    return f"Removed the rule {name.removeprefix(PREFIX)}."
