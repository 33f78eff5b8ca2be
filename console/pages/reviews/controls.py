"""The controls register."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, page
from console.pages.forms import typed, whole_number
from evidence.controls.actions import MOST_DAYS, describe_control
from evidence.controls.queries import WORDED, list_controls
from evidence.reviews.queries import latest_gates
from trust.actors import Actor, Right


@page(*READ_AND_WRITE)
def controls(request: HttpRequest, actor: Actor) -> HttpResponse:
    attempt, key = Attempt(), typed(request, "key")
    if request.method == "POST":
        with attempt.catching():
            texts = {name: typed(request, name) for name in ("owner", *WORDED)}
            days = whole_number(request.POST, "evidence_days")
            boundary = describe_control(actor, key, evidence_days=days, **texts)
            messages.success(request, f"Saved the control {boundary.label}.")
            return redirect(f"{request.path}#{key}")
    register, gates = list_controls(actor), latest_gates(actor)
    states = [each.evidence.state.value for each in register]
    context = {
        "attempt": attempt,
        "controls": [(each, gates.get(each.key)) for each in register],
        "forms": [(each, request.POST if each.key == key else each) for each in register],
        "counts": {
            "Enforced": states.count("enforced"),
            "Failing": states.count("failing"),
            "No recent evidence": states.count("unproven"),
            "No owner": sum(not each.owner for each in register),
        },
        "refused": key,
        "most_days": MOST_DAYS,
        "may_edit": actor.may(Right.REVIEW) and actor.scope.covers(""),
    }
    return render(request, "pages/reviews/controls.html", context, status=attempt.status)
