"""How expiry and rescans change sealed events without looking like tampering.

Events and seals may be in two databases, so the plan is written first. Then the store is changed,
and a new seal is appended for as much of the plan as the store shows to have happened. After a
crash, that last step is all that is left to do.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta

import msgspec
from django.db import IntegrityError, transaction
from django.utils import timezone

from ingest.seals.models import Amendment, Seal
from ingest.seals.queries import is_intact
from ingest.seals.sealing import append_seal, note_leaves
from ingest.storage import event_store
from ingest.store.interface import StoreUnavailable
from sandwatch.evidence.seals import Cause, Leaf
from trust import keys
from trust.actors import SYSTEM, Actor
from trust.scope import Scope

# A changer starts no write after the first, and is taken for dead after the second.
WORKING_TIME = timedelta(seconds=30)
ABANDONED_AFTER = timedelta(minutes=2)

_SWAPS_PER_READ = 500


class Swap(msgspec.Struct, frozen=True, array_like=True):
    old: Leaf
    # None if the event is to go. A rescan can change even its tenant.
    new: Leaf | None = None
    tenant: str = ""


class Plan(msgspec.Struct, frozen=True):
    cause: Cause
    swaps: Sequence[Swap]


@contextmanager
def amending(actor: Actor, plans: Mapping[int, Plan]) -> Iterator[None]:
    """Change the store inside, for at most WORKING_TIME. The plans are by seal."""
    amendments = [_drafted(seal, plan) for seal, plan in sorted(plans.items())]
    busy = StoreUnavailable("Expiry or a rescan is changing these events; try again in a while.")
    try:
        with transaction.atomic():
            if len(Seal.objects.select_for_update().defer("data").in_bulk(plans)) < len(plans):
                raise busy
            Amendment.objects.bulk_create(amendments)
    except IntegrityError:
        raise busy from None
    try:
        yield
    finally:
        for amendment in amendments:
            _settle(actor, amendment)


def settle_abandoned() -> None:
    for amendment in Amendment.objects.filter(created_at__lt=timezone.now() - ABANDONED_AFTER):
        _settle(SYSTEM, amendment)


def plan_of(amendment: Amendment) -> Plan | None:
    """None unless this server wrote it."""
    if amendment.stamp != _stamp(amendment.pk, amendment.plan):
        return None
    return msgspec.json.decode(amendment.plan, type=Plan)


def _drafted(seal: int, plan: Plan) -> Amendment:
    text = msgspec.json.encode(plan).decode()
    return Amendment(seal_id=seal, plan=text, stamp=_stamp(seal, text))


def _stamp(seal: int, plan: str) -> str:
    return keys.stamp(f"amendment {seal} {plan}")


def _settle(actor: Actor, amendment: Amendment) -> None:
    seal, plan = Seal.objects.filter(pk=amendment.pk).first(), plan_of(amendment)
    own = Amendment.objects.filter(pk=amendment.pk, stamp=amendment.stamp)
    # A new seal over leaves that someone has edited would make the edit look sound.
    if not (seal and plan and is_intact(seal)):
        own.delete()
        return
    gone, come = _outcome(seal, plan)
    staying = {leaf for tenant, leaf in come if tenant == seal.tenant}
    leaves = sorted(set(seal.leaves()) - gone | staying)
    with transaction.atomic():
        if own.delete()[0] and gone:
            Seal.objects.filter(pk=seal.pk).delete()
            note_leaves((tenant, leaf) for tenant, leaf in come if tenant != seal.tenant)
            append_seal(actor, seal, leaves, replaces=seal.pk, cause=plan.cause, changed=len(gone))


def _outcome(seal: Seal, plan: Plan) -> tuple[set[Leaf], list[tuple[str, Leaf]]]:
    """The leaves that have left the store, and those that have come in their place."""
    scope = Scope.of({seal.tenant, *(swap.tenant for swap in plan.swaps if swap.new)})
    gone, come = set(), []
    for start in range(0, len(plan.swaps), _SWAPS_PER_READ):
        swaps = plan.swaps[start : start + _SWAPS_PER_READ]
        found = event_store().at(scope, [swap.old.time for swap in swaps])
        stored = {record.leaf() for record, _ in found}
        for swap in swaps:
            if swap.old not in stored:
                gone.add(swap.old)
                come += [(swap.tenant, swap.new)] if swap.new and swap.new in stored else []
    return gone, come
