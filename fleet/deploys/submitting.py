"""The one gate between a wish and a fleet: at once, as an exception, or after approval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec
from django.db import transaction

from fleet.deploys.applying import apply_alone, mark_reverted, record_deploy, write_deploy
from fleet.deploys.models import Deploy
from fleet.deploys.plans import Step
from fleet.deploys.proposals import Proposal
from fleet.deploys.replay import Replay, replay
from fleet.grants.queries import usable_grant
from fleet.states.issuing import lock_states
from trust.actors import Actor, Right
from trust.errors import Busy, Invalid
from trust.text import redacted_note

_ATTEMPTS = 4


@dataclass(frozen=True)
class Wish:
    actor: Actor
    reason: str
    grant_id: int | None
    alert_id: int | None


def checked_wish(actor: Actor, reason: str, grant_id: int | None, alert_id: int | None) -> Wish:
    actor.require(Right.CHANGE_POLICY, tenant="")
    if not (reason := redacted_note("reason", reason)):
        raise Invalid("Give a reason for the change.")
    return Wish(actor, reason, grant_id, alert_id)


def submit(wish: Wish, plan: Callable[[], Sequence[Step]]) -> list[tuple[Deploy, bool]]:
    """Carry out all steps or none. Each comes back with False if it had been asked for already.

    The plan is made under the lock, so it is judged against what is really in force. A replay is
    slow: when one is needed the lock is let go meanwhile, and the plan is made again.
    """
    replays: list[tuple[Proposal, Replay]] = []
    for _ in range(_ATTEMPTS):
        with transaction.atomic():
            lock_states()
            steps = [(step, step.done or _same_request(wish, step)) for step in plan()]
            waiting = [s.proposal for s, same in steps if not same and _waits(wish, s)]
            missing = [each for each in waiting if each not in (done for done, _ in replays)]
            if not missing:
                return [
                    (same, False) if same else (_carry_out(wish, step, replays), True)
                    for step, same in steps
                ]
        replays += [(proposal, replay(wish.actor.scope, proposal)) for proposal in missing]
    raise Busy("The fleet keeps changing while this is compared with it; try again.")


def _waits(wish: Wish, step: Step) -> bool:
    return step.needs_approval and wish.grant_id is None


def _same_request(wish: Wish, step: Step) -> Deploy | None:
    if not _waits(wish, step):
        return None
    proposal = step.proposal
    mine = Deploy.objects.filter(
        status=Deploy.Status.WAITING,
        requested_by=wish.actor.label,
        fleet=proposal.fleet,
        mode=proposal.mode,
    )
    for deploy in mine:
        bundle = deploy.version and deploy.version.bundle
        if bundle == proposal.bundle and proposal.version in (None, deploy.version):
            return deploy
    return None


def _carry_out(wish: Wish, step: Step, replays: list[tuple[Proposal, Replay]]) -> Deploy:
    actor, proposal, grant = wish.actor, step.proposal, None
    if step.needs_approval and wish.grant_id is not None:
        grant = usable_grant(actor, wish.grant_id, proposal.fleet)
    deploy = write_deploy(actor, proposal, wish.reason, wish.alert_id)
    if _waits(wish, step):
        result = next(result for done, result in replays if done == proposal)
        deploy.replay_record = msgspec.json.decode(msgspec.json.encode(result))
        deploy.save(update_fields=["replay_record"])
        record_deploy(actor, "deploy.requested", deploy, reason=deploy.reason)
        return deploy
    apply_alone(actor, deploy, grant)
    if step.reverts:
        step.reverts.refresh_from_db()
        mark_reverted(actor, step.reverts, deploy)
    return deploy
