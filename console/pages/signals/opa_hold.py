"""The hold on OPA runners after a restore, and its release."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, page
from console.pages.forms import typed
from fleet.opa.actions import release_opa
from fleet.opa.queries import current_hold, held_runners
from trust.actors import Actor, Right


@page(*READ_AND_WRITE)
def opa_hold(request: HttpRequest, actor: Actor) -> HttpResponse:
    attempt = Attempt()
    if request.method == "POST":
        with attempt.catching():
            release_opa(actor, reason=typed(request, "reason"))
            messages.success(request, "Released. Each OPA runner is being sent its fleet's state.")
            return redirect("fleet")
    context = {
        "attempt": attempt,
        "hold": current_hold(actor),
        "may_release": actor.may(Right.RESPOND) and actor.scope.covers(""),
        "runners": held_runners(actor),
    }
    return render(request, "pages/signals/fleet/opa_hold.html", context, status=attempt.status)
