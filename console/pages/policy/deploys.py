"""One deploy: its evidence, the second person's answer, its rollout, and the way back."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, page
from console.pages.forms import typed
from console.pages.policy.approvals import review_of
from console.pages.policy.replays import ReplayView
from console.pages.policy.rollbacks import take_back_offer, undo_offer
from fleet.deploys.approving import approve_deploy, reject_deploy
from fleet.deploys.models import Deploy
from fleet.deploys.progress import deploy_rollout
from fleet.deploys.queries import get_deploy, recorded_replay, why_not_approve
from fleet.states.queries import list_fleets
from trust.actors import Actor


@page(*READ_AND_WRITE)
def deploy(request: HttpRequest, actor: Actor, deploy_id: int) -> HttpResponse:
    attempt = Attempt()
    if request.method == "POST":
        with attempt.catching():
            messages.success(request, _answer(request, actor, deploy_id))
            return redirect("deploy", deploy_id)
    deploy = get_deploy(actor, deploy_id)
    replay = recorded_replay(actor, deploy)
    context: dict[str, Any] = {
        "attempt": attempt,
        "deploy": deploy,
        "replay": replay and ReplayView(actor, deploy.fleet_id, replay),
        "review": review_of(actor, deploy.exception),
        # A refresh would take the refusal away.
        "refresh_seconds": None if attempt.error else 2,
    }
    if deploy.waiting:
        context["why_not"] = why_not_approve(actor, deploy)
    elif deploy.applied_at:
        context |= _applied(actor, deploy)
    return render(request, "pages/policy/deploy.html", context, status=attempt.status)


def _answer(request: HttpRequest, actor: Actor, deploy_id: int) -> str:
    reason = typed(request, "reason")
    if "approve" in request.POST:
        links = typed(request, "links").split()
        deploy = approve_deploy(actor, deploy_id, reason=reason, links=links)
        return f"Approved and deployed: {deploy}."
    deploy = reject_deploy(actor, deploy_id, reason=reason)
    return f"{deploy.get_status_display()}: {deploy}."


def _applied(actor: Actor, deploy: Deploy) -> dict[str, Any]:
    rollout = deploy_rollout(actor, deploy)
    in_force = rollout.superseded_by is None
    # Where the latest deploy only widened, undoing it is the same thing.
    partly = not in_force or len(deploy.reopens) < len(deploy.changes)
    return {
        "rollout": rollout,
        "fleets": list_fleets(actor) if in_force else [],
        "undo": in_force and undo_offer(actor, deploy),
        "take_back": deploy.widening and partly and take_back_offer(actor, deploy),
    }
