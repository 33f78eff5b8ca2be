"""Holding OPA runners at the bundles that they have, and releasing them."""

from django.db import transaction

from fleet.opa.models import OpaHold
from fleet.states.issuing import issue, lock_states
from fleet.states.models import Fleet
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Conflict, Invalid
from trust.text import redacted_note


@transaction.atomic
def hold_opa(actor: Actor, *, reason: str) -> None:
    actor.require(Right.ADMINISTER, tenant="")
    reason = _checked(reason)
    lock_states()
    OpaHold.objects.update_or_create(pk=1, defaults={"reason": reason})
    record(actor, "runner.opa_held", "OPA runners", reason=reason)


@transaction.atomic
def release_opa(actor: Actor, *, reason: str) -> None:
    """Each then loads the console's state, and drops any toggle that is not in it."""
    actor.require(Right.RESPOND, tenant="")
    reason = _checked(reason)
    lock_states()
    hold = OpaHold.objects.first()
    if hold is None:
        raise Conflict("OPA runners are not held.")
    hold.delete()
    for fleet in Fleet.objects.all():
        fleet.revision = max(fleet.revision, hold.revision)
        issue(fleet)
    record(actor, "runner.opa_released", "OPA runners", reason=reason, held_since=hold.since)


def _checked(reason: str) -> str:
    if reason := redacted_note("reason", reason):
        return reason
    raise Invalid("Give a reason, for the audit log.")
