"""What people do to runners."""

from django.db import transaction
from django.utils import timezone

from fleet.runners.models import Lease, Retirement
from fleet.runners.queries import Status, get_runner
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Conflict
from trust.text import redacted_note


@transaction.atomic
def retire_runner(actor: Actor, fleet: str, name: str, *, reason: str = "") -> None:
    """Stop waiting for a runner that is gone. Its token stays valid, so it can come back."""
    actor.require(Right.RESPOND, tenant="")
    reason = redacted_note("reason", reason)
    runner = get_runner(actor, fleet, name)
    if runner.status == Status.LIVE:
        raise Conflict("This runner is live. Stop it first, or quarantine it with a toggle.")
    if runner.status != Status.DEPARTED:
        Lease.objects.filter(pk__in=[lease.pk for lease in runner.leases]).delete()
        when = {"retired_at": timezone.now()}
        Retirement.objects.update_or_create(fleet=fleet, runner=name, defaults=when)
        record(actor, "runner.retired", name, fleet=fleet, reason=reason)
