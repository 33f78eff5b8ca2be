"""How far a deploy has come on each runner of its fleet."""

from dataclasses import dataclass

from fleet.bundles.models import bundle_of
from fleet.deploys.models import Deploy
from fleet.runners.queries import runners_serving
from fleet.states.progress import revision_rollout
from fleet.toggles.progress import Rollout
from sandwatch.control.parts import changed_parts
from trust.actors import Actor, Right


@dataclass(frozen=True, kw_only=True)
class DeployRollout(Rollout):
    # The deploy that followed. Runners then answer for that one, and none is listed here.
    superseded_by: Deploy | None = None


def deploy_rollout(actor: Actor, deploy: Deploy) -> DeployRollout:
    """Like a toggle's rollout. It lists nobody unless the deploy is the one in force."""
    actor.require(Right.VIEW)
    runners = runners_serving(actor.scope, fleet=deploy.fleet_id)
    # Read after the runners: a lease that had confirmed a later deploy must not count for this one.
    later = Deploy.objects.applied().filter(fleet=deploy.fleet_id, revision__gt=deploy.revision)
    successor = later.last() if deploy.applied_at else None
    if successor or not deploy.applied_at:
        runners = []
    changed_at = deploy.applied_at or deploy.requested_at
    old, new = bundle_of(deploy.base_version), bundle_of(deploy.version)
    parts = changed_parts(old, new, mode_changed=deploy.mode != deploy.base_mode)
    standing = revision_rollout(
        runners, {deploy.fleet_id: deploy.revision}, changed_at, parts=parts
    )
    return DeployRollout(**vars(standing), superseded_by=successor)
