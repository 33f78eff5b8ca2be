"""A runner's process joins its fleet."""

import msgspec
from django.db import transaction
from django.utils import timezone

from fleet.runners.models import Lease, Runner
from fleet.runners.remarks import kept_remark
from fleet.states.adoption import adopt_if_unknown
from fleet.states.issuing import ensure_fleet
from fleet.states.models import Fleet
from sandwatch.control.messages import Enrolment, Welcome
from sandwatch.control.parts import PARTS
from sandwatch.signatures import Signed
from trust import keys
from trust.actors import Right
from trust.audit.log import record
from trust.errors import Busy
from trust.http.outbound import checked_url
from trust.tokens.models import Token

# Bounds the rows, and the calls on each change, that one token can cause.
MAX_PROCESSES = 1024


@transaction.atomic
def enrol(token: Token, enrolment: Enrolment) -> Welcome:
    runner = take_lease(token, enrolment).runner
    fleet = Fleet.objects.get(name=runner.fleet_id)
    return Welcome(
        runner=runner.name,
        fleet=fleet.name,
        fingerprint_key=keys.fingerprint_key(),
        state=msgspec.json.decode(fleet.signed, type=Signed),
    )


def take_lease(token: Token, enrolment: Enrolment, *, is_opa: bool = False) -> Lease:
    actor, now = token.actor, timezone.now()
    actor.require(Right.TAKE_CONTROL)
    enforces = [kept_remark(kind) for kind in enrolment.enforces]
    parts = [part for part in PARTS if part in enrolment.bundle_parts]
    control = ""
    if enrolment.control:
        checked_url(enrolment.control.url)
        control = keys.encrypt(msgspec.json.encode(enrolment.control).decode())
    fleet = ensure_fleet(actor.fleet)
    ephemeral = enrolment.ephemeral or token.registered_by_id is not None
    runner, is_new = Runner.objects.update_or_create(
        fleet=fleet,
        name=actor.name,
        defaults={"tenants": token.tenants, "ephemeral": ephemeral, "seen_at": now},
    )
    # Whatever this instance confirmed before, it has to confirm again.
    runner.leases.filter(instance__in=[enrolment.instance, enrolment.replaces or ""]).delete()
    if runner.leases.count() >= MAX_PROCESSES:
        raise Busy(f"This runner has {MAX_PROCESSES} processes; give each host its own token.")
    lease = Lease.objects.create(
        runner=runner,
        instance=enrolment.instance,
        token=token,
        enforces=enforces,
        bundle_parts=parts,
        is_opa=is_opa,
        control=control,
    )
    if enrolment.state:
        adopt_if_unknown(actor, enrolment.state)
    if is_new:
        record(
            actor,
            "runner.enrolled",
            actor.name,
            fleet=fleet.name,
            enforces=enforces,
            bundle_parts=parts,
        )
    return lease
