"""Before a deploy: the change in words, its replay, and the button."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, page
from console.pages.forms import typed
from console.pages.policy.emergencies import chosen_grant, held_grant
from console.pages.policy.replays import ReplayView
from console.pages.policy.rollbacks import outcome_of_deploying
from fleet.deploys.actions import request_deploy, roll_back_prompt
from fleet.deploys.models import Deploy
from fleet.deploys.plans import Step, plan_deploy, plan_prompt_rollback
from fleet.deploys.queries import latest_deploy
from fleet.deploys.replay import replay
from fleet.states.models import Mode
from trust.actors import DEFAULT_FLEET, Actor
from trust.errors import Busy, Conflict, Invalid, Unavailable


@page(*READ_AND_WRITE)
def deploying(request: HttpRequest, actor: Actor) -> HttpResponse:
    """The address says what to deploy: `fleet`, and `version`, `mode` or `prompt`."""
    attempt, fleet = Attempt(), request.GET.get("fleet") or DEFAULT_FLEET
    version, prompt = request.GET.get("version", ""), request.GET.get("prompt", "")
    what = "prompt" if prompt else "mode"
    terms: dict[str, Any] = {"fleet": fleet, "version": version, what: request.GET.get(what)}
    step = (plan_prompt_rollback if prompt else plan_deploy)(actor, **terms)
    latest = latest_deploy(fleet)
    seen = str(latest.pk if latest else "")
    if request.method == "POST":
        with attempt.catching(Invalid, Conflict, Busy, Unavailable):
            if request.POST.get("seen", seen) != seen and not step.done:
                raise Conflict("Another deploy came in between. This is the change as it is now.")
            deploy = _submit(request, actor, step, terms)
            messages.success(request, outcome_of_deploying(deploy))
            return redirect("deploy", deploy.pk)
    context = {
        "attempt": attempt,
        "step": step,
        "proposal": step.proposal,
        "prompt": prompt,
        "seen": seen,
        "modes": Mode.values,
        "grant": held_grant(actor, [fleet]),
    }
    if not (prompt or step.done):
        # A change that narrows can be made while events cannot be read.
        with suppress(Unavailable):
            context["replay"] = ReplayView(actor, fleet, replay(actor.scope, step.proposal))
    return render(request, "pages/policy/deploying.html", context, status=attempt.status)


def _submit(request: HttpRequest, actor: Actor, step: Step, terms: dict[str, Any]) -> Deploy:
    act = roll_back_prompt if "prompt" in terms else request_deploy
    with chosen_grant(request, actor, [step.proposal.fleet]) as grant_id:
        return act(actor, reason=typed(request, "reason"), grant_id=grant_id, **terms)[0]
