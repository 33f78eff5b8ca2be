"""Calling runners' control URLs. A call that is lost is made up for by the runner's poll."""

import logging
from dataclasses import dataclass

import msgspec
from django.utils import timezone

from fleet.metrics import PUSHES
from fleet.runners.models import LEASE, Lease
from fleet.runners.reports import Report
from fleet.states.models import Fleet
from sandwatch.control.messages import PROOF_HEADER, Confirmation, Control, is_proven, proof
from trust import keys
from trust.http.outbound import CallFailed, Door

PUSH_SECONDS = 10

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Target:
    runner: str
    token_id: int
    instance: str
    control: Control


def claim_targets(fleet: Fleet) -> list[Target]:
    """Every web process sees the change; the first to claim it makes the calls."""
    unclaimed = Fleet.objects.filter(name=fleet.name, pushed_revision__lt=fleet.revision)
    if not unclaimed.update(pushed_revision=fleet.revision):
        return []
    leases = Lease.objects.exclude(control="").filter(
        runner__fleet=fleet,
        renewed_at__gt=timezone.now() - LEASE,
        confirmed_revision__lt=fleet.revision,
        token__revoked_at=None,
    )
    leases = leases.exclude(token__expires_at__lte=timezone.now())
    rows = leases.values_list("runner__name", "token_id", "instance", "control")
    return [
        Target(runner, token_id, instance, msgspec.json.decode(keys.decrypt(control), type=Control))
        for runner, token_id, instance, control in rows
    ]


async def push(door: Door, target: Target, signed: bytes) -> Report | None:
    """Return the runner's reply, if it is proven to be the runner's."""
    key = target.control.key
    headers = {"Content-Type": "application/json", PROOF_HEADER: proof(key, "push", signed)}
    try:
        reply = await door.post(target.control.url, signed, headers, seconds=PUSH_SECONDS)
    except CallFailed as error:
        _note_miss(target, "unreachable", str(error))
        return None
    if not is_proven(key, "reply", reply.body, reply.headers.get(PROOF_HEADER, "")):
        _note_miss(target, "unproven", f"the reply (status {reply.status}) has no valid proof")
        return None
    try:
        confirmation = msgspec.json.decode(reply.body, type=Confirmation)
    except (ValueError, msgspec.DecodeError, RecursionError):
        confirmation = None
    if confirmation is None or confirmation.instance != target.instance:
        _note_miss(target, "malformed", "the reply is not this instance's confirmation")
        return None
    PUSHES.labels("answered").inc()
    return Report(target.token_id, confirmation)


def _note_miss(target: Target, outcome: str, cause: str) -> None:
    PUSHES.labels(outcome).inc()
    logger.info("The push to runner %s failed: %s", target.runner, cause)
