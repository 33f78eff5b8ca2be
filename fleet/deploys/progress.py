"""How far a deploy has come on each runner of its fleet."""

from dataclasses import dataclass

from fleet.deploys.models import Deploy
from fleet.runners.queries import RunnerSummary, Status, runners_serving
from fleet.toggles.progress import Progress, ProgressState, Rollout
from fleet.toggles.queries import RECENT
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
    since = (deploy.applied_at or deploy.requested_at) - RECENT
    recent = [runner for runner in runners if runner.last_seen > since]
    return DeployRollout(
        lifted=False,
        runners=[_progress(runner, deploy) for runner in runners if runner.leases],
        departed=[_progress(each, deploy) for each in recent if each.status == Status.DEPARTED],
        events_only=[runner for runner in recent if runner.status == Status.EVENTS_ONLY],
        superseded_by=successor,
    )


def _progress(runner: RunnerSummary, deploy: Deploy) -> Progress:
    behind = [lease for lease in runner.leases if lease.confirmed_revision < deploy.revision]
    state: ProgressState = "pending"
    when, error = None, ""
    if failed := [lease for lease in behind if lease.failed_revision >= deploy.revision]:
        state, when, error = "failed", failed[0].reported_at, failed[0].error
    elif runner.leases and not behind:
        state, when = "confirmed", runner.leases[0].reported_at
    return Progress(
        name=runner.name,
        fleet=runner.fleet,
        status=runner.status,
        last_seen=runner.last_seen,
        state=state,
        when=when,
        cut="",
        error=error,
    )
