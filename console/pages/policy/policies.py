"""Policies: what each fleet has in force, and the versions and deploys that led there."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages.access import page
from console.pages.forms import chosen
from console.pages.paging import newest_first
from console.pages.policy.prompts import prompts_of
from console.pages.policy.replays import ReplayView
from console.pages.policy.rollbacks import Rollback, undo_offer
from fleet.bundles.queries import changes_in, get_version, list_versions, newest_version
from fleet.deploys.models import Deploy
from fleet.deploys.previews import preview_deploy
from fleet.deploys.progress import DeployRollout, deploy_rollout
from fleet.deploys.queries import latest_deploy, list_deploys
from fleet.states.models import Fleet, Mode
from fleet.states.queries import get_fleet, list_fleets
from trust.actors import DEFAULT_FLEET, Actor
from trust.errors import Unavailable

_RECENT_DEPLOYS = 20


@dataclass(frozen=True)
class Standing:
    """One fleet's policy. All but the fleet are None before its first deploy."""

    fleet: Fleet
    deploy: Deploy | None = None
    rollout: DeployRollout | None = None
    undo: Rollback | None = None


@page()
def policies(request: HttpRequest, actor: Actor) -> HttpResponse:
    tab, fleets = chosen(request, "show", ["versions", "deploys"]), _fleets(actor)
    history: Any = list_versions(actor) if tab == "versions" else list_deploys(actor)
    context = {
        "fleets": fleets,
        "standings": [_standing(actor, fleet) for fleet in fleets],
        "tab": tab,
        "history": newest_first(request, history),
        "refresh_seconds": 2,
    }
    return render(request, "pages/policy/policies.html", context)


@page()
def fleet_policy(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    fleet = get_fleet(actor, name)
    context: dict[str, Any] = {
        "fleets": _fleets(actor),
        "standing": _standing(actor, fleet),
        "prompts": prompts_of(actor, fleet),
        "history": newest_first(request, list_deploys(actor, fleet=name)),
        "refresh_seconds": 2,
    }
    if fleet.version and fleet.mode == Mode.OBSERVE:
        # A replay reads a week of events.
        context["refresh_seconds"] = 30
        with suppress(Unavailable):
            enforcing = preview_deploy(actor, fleet=name, mode=Mode.ENFORCE)
            context["replay"] = ReplayView(actor, name, enforcing.replay)
    return render(request, "pages/policy/fleet_policy.html", context)


@page()
def version(request: HttpRequest, actor: Actor, label: str) -> HttpResponse:
    version = get_version(actor, label)
    context = {
        "version": version,
        "newest": newest_version(version.name),
        "diff": changes_in(version),
        "fleets": _fleets(actor),
        "deploys": list_deploys(actor).filter(version=version)[:_RECENT_DEPLOYS],
    }
    return render(request, "pages/policy/version.html", context)


def _fleets(actor: Actor) -> list[Fleet]:
    """Policy can precede the first runner."""
    return list(list_fleets(actor)) or [get_fleet(actor, DEFAULT_FLEET)]


def _standing(actor: Actor, fleet: Fleet) -> Standing:
    if deploy := latest_deploy(fleet.name):
        return Standing(fleet, deploy, deploy_rollout(actor, deploy), undo_offer(actor, deploy))
    return Standing(fleet)
