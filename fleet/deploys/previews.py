"""What to show before a deploy: the change in words, and its replay."""

from dataclasses import dataclass

from fleet.bundles.actions import parsed_bundle
from fleet.deploys.models import Deploy
from fleet.deploys.plans import Step, plan_deploy
from fleet.deploys.proposals import Proposal, propose
from fleet.deploys.replay import Replay, replay
from fleet.states.queries import get_fleet
from trust.actors import Actor


@dataclass(frozen=True)
class Preview:
    # It has `summary`, `changes`, `widening`, `changes_nothing`, `base_version` and `base_mode`.
    proposal: Proposal
    needs_approval: bool
    # Of the tenants that the actor may see.
    replay: Replay


def preview_deploy(
    actor: Actor, *, fleet: str, version: str = "", mode: str | None = None
) -> Preview:
    """For the same arguments as `request_deploy`. Nothing is written."""
    return _preview(actor, plan_deploy(actor, fleet=fleet, version=version, mode=mode))


def preview_source(actor: Actor, *, fleet: str, source: str, mode: str | None = None) -> Preview:
    """For text that is not saved yet. Raises `InvalidBundle`."""
    proposal = propose(get_fleet(actor, fleet), Deploy.Kind.DEPLOY, parsed_bundle(source), mode)
    return _preview(actor, Step(proposal))


def _preview(actor: Actor, step: Step) -> Preview:
    return Preview(step.proposal, step.needs_approval, replay(actor.scope, step.proposal))
