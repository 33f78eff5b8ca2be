"""Undoing a deploy, or taking back what it widened: the offer, and the click."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse

from console.pages.access import button
from console.pages.forms import typed, whole_number
from console.pages.policy.emergencies import chosen_grant, held_grant
from fleet.deploys.actions import take_back_deploy, undo_deploy
from fleet.deploys.models import Deploy
from fleet.deploys.plans import Step, plan_take_back, plan_undo
from fleet.grants.models import Grant
from runbooks.alerts.actions import acknowledge
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import list_alerts
from trust.actors import Actor
from trust.errors import Conflict, Invalid

Plan = Callable[[Actor, int], list[Step]]


@dataclass(frozen=True)
class Rollback:
    actor: Actor
    deploy: Deploy
    url: str
    steps: list[Step]

    @property
    def undoes(self) -> bool:
        return any(step.proposal.kind == Deploy.Kind.UNDO for step in self.steps)

    @property
    def fleets(self) -> list[str]:
        return [step.proposal.fleet for step in self.steps]

    @property
    def reopens(self) -> list[str]:
        return list(dict.fromkeys(text for step in self.steps for text in step.proposal.reopens))

    @property
    def needs_approval(self) -> bool:
        return any(step.needs_approval for step in self.steps)

    @property
    def grant(self) -> Grant | None:
        return held_grant(self.actor, self.fleets)


def undo_offer(actor: Actor, deploy: Deploy) -> Rollback | None:
    return _offer(actor, deploy, plan_undo, "deploy-undo")


def take_back_offer(actor: Actor, deploy: Deploy) -> Rollback | None:
    return _offer(actor, deploy, plan_take_back, "deploy-take-back")


def outcome_of_deploying(deploy: Deploy) -> str:
    if deploy.waiting:
        return f"Sent for approval: {deploy}."
    if deploy.is_rollback and not deploy.grant_id:
        return f"Rolled back to {deploy}."
    return f"{'Deployed under break-glass' if deploy.grant_id else 'Deployed'}: {deploy}."


@button
def undo(request: HttpRequest, actor: Actor, deploy_id: int) -> str:
    return _roll_back(request, actor, deploy_id, plan_undo, undo_deploy)


@button
def take_back(request: HttpRequest, actor: Actor, deploy_id: int) -> str:
    return _roll_back(request, actor, deploy_id, plan_take_back, take_back_deploy)


def _roll_back(
    request: HttpRequest, actor: Actor, deploy_id: int, plan: Plan, act: Callable[..., list[Deploy]]
) -> str:
    fleets = [step.proposal.fleet for step in plan(actor, deploy_id) if not step.done]
    reason, alert_id = typed(request, "reason"), whole_number(request.GET, "alert")
    with chosen_grant(request, actor, fleets) as grant_id:
        deploys = act(actor, deploy_id, reason=reason, grant_id=grant_id, alert_id=alert_id)
    # Whoever acts has the alert, so nobody else is woken for it.
    for alert in list_alerts(actor, status=[Alert.Status.OPEN]).filter(pk=alert_id or 0):
        acknowledge(actor, alert.pk)
    return " ".join(map(outcome_of_deploying, deploys))


def _offer(actor: Actor, deploy: Deploy, plan: Plan, url_name: str) -> Rollback | None:
    with suppress(Conflict, Invalid):
        if steps := [step for step in plan(actor, deploy.pk) if not step.done]:
            return Rollback(actor, deploy, reverse(url_name, args=[deploy.pk]), steps)
    return None
