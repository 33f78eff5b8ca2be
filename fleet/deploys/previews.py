"""What to show before a deploy: the change in words, and its replay."""

from dataclasses import dataclass

from fleet.deploys.plans import plan_deploy
from fleet.deploys.proposals import Proposal
from fleet.deploys.replay import Replay, replay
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
    step = plan_deploy(actor, fleet=fleet, version=version, mode=mode)
    return Preview(step.proposal, step.needs_approval, replay(actor.scope, step.proposal))
