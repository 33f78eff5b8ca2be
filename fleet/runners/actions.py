"""What people do to runners."""

from django.db import transaction
from django.utils import timezone

from fleet.runners.models import Lease, Retirement
from fleet.runners.queries import Status, runners_serving
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Conflict, NotFound
from trust.text import redacted_note


@transaction.atomic
def retire_runner(actor: Actor, fleet: str, name: str, *, reason: str = "") -> None:
    """Stop waiting for a runner that is gone. Its token stays valid, so it can come back."""
    actor.require(Right.RESPOND, tenant="")
    reason = redacted_note("reason", reason)
    found = runners_serving(actor.scope, fleet=fleet, name=name) if fleet and name else []
    if not found:
        raise NotFound("That fleet has no such runner.")
    if found[0].status == Status.LIVE:
        raise Conflict("This runner is live. Stop it first, or quarantine it with a toggle.")
    if found[0].status != Status.DEPARTED:
        Lease.objects.filter(pk__in=[lease.pk for lease in found[0].leases]).delete()
        when = {"retired_at": timezone.now()}
        Retirement.objects.update_or_create(fleet=fleet, runner=name, defaults=when)
        record(actor, "runner.retired", name, fleet=fleet, reason=reason)
