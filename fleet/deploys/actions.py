"""Deploying, promoting and rolling back.

Each action returns deploys that are `applied`, or `waiting` for approval if they widen. With the
`grant_id` of a break-glass grant that the actor holds, one that would wait is applied and flagged.
"""

from collections.abc import Sequence

from fleet.deploys.models import Deploy
from fleet.deploys.plans import plan_deploy, plan_prompt_rollback, plan_take_back, plan_undo
from fleet.deploys.queries import get_deploy
from fleet.deploys.submitting import checked_wish, submit
from trust.actors import Actor
from trust.errors import Conflict, Invalid


def request_deploy(
    actor: Actor,
    *,
    fleet: str,
    version: str = "",
    mode: str | None = None,
    reason: str,
    grant_id: int | None = None,
    alert_id: int | None = None,
) -> tuple[Deploy, bool]:
    """Put a version (earlier or later), a mode or both in force in one fleet.

    Also return False if that is in force, or the actor has asked for it, already.
    """
    wish = checked_wish(actor, reason, grant_id, alert_id)
    return submit(wish, lambda: [plan_deploy(actor, fleet=fleet, version=version, mode=mode)])[0]


def promote_deploy(
    actor: Actor,
    deploy_id: int,
    *,
    fleets: Sequence[str],
    mode: str | None = None,
    reason: str = "",
    grant_id: int | None = None,
) -> list[Deploy]:
    """Bring a deploy's version to other fleets. Each is judged against what that fleet has."""
    origin = get_deploy(actor, deploy_id)
    wish = checked_wish(actor, reason or origin.reason, grant_id, origin.alert_id)
    if origin.status != Deploy.Status.APPLIED or origin.version is None:
        raise Conflict("Only a version that has been deployed can be promoted.")
    if not fleets:
        raise Invalid("Name the fleets to promote to.")
    label, names = origin.version.label, sorted(set(fleets))
    done = submit(
        wish, lambda: [plan_deploy(actor, fleet=name, version=label, mode=mode) for name in names]
    )
    return [deploy for deploy, _ in done]


def undo_deploy(
    actor: Actor,
    deploy_id: int,
    *,
    fleets: Sequence[str] = (),
    reason: str = "",
    grant_id: int | None = None,
    alert_id: int | None = None,
) -> list[Deploy]:
    """Carry out `plan_undo`. Doing it again returns the same deploys."""
    wish = checked_wish(actor, reason or f"Undo deploy {deploy_id}.", grant_id, alert_id)
    return _reverted(submit(wish, lambda: plan_undo(actor, deploy_id, fleets=fleets)))


def take_back_deploy(
    actor: Actor,
    deploy_id: int,
    *,
    fleets: Sequence[str] = (),
    reason: str = "",
    grant_id: int | None = None,
    alert_id: int | None = None,
) -> list[Deploy]:
    """Carry out `plan_take_back`. Doing it again returns the same deploys."""
    reason = reason or f"Take back what deploy {deploy_id} widened."
    wish = checked_wish(actor, reason, grant_id, alert_id)
    return _reverted(submit(wish, lambda: plan_take_back(actor, deploy_id, fleets=fleets)))


def roll_back_prompt(
    actor: Actor,
    *,
    fleet: str,
    prompt: str,
    version: str,
    reason: str = "",
    grant_id: int | None = None,
    alert_id: int | None = None,
) -> tuple[Deploy, bool]:
    """Carry out `plan_prompt_rollback`. Also return False if it had been asked for already."""
    reason = reason or f"Roll prompt {prompt} back to its text in {version}."
    wish = checked_wish(actor, reason, grant_id, alert_id)
    return submit(
        wish, lambda: [plan_prompt_rollback(actor, fleet=fleet, prompt=prompt, version=version)]
    )[0]


def _reverted(done: list[tuple[Deploy, bool]]) -> list[Deploy]:
    if not done:
        raise Conflict(
            "Nothing that this deploy widened can be taken back: it is gone, or a later deploy "
            "changed it again. Undo the latest deploy, or else deploy the earlier version."
        )
    return [deploy for deploy, _ in done]
