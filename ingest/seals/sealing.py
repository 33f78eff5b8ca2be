"""Leaves are noted as events are folded, however late they come, and sealed now and then."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone

from ingest.seals.models import Seal, Unsealed, packed
from ingest.store.rows import DAY
from sandwatch.evidence.seals import RESEALED, SEALED, Leaf, Statement, digest_of, moment
from trust.actors import SYSTEM, Actor
from trust.audit.log import record

INTERVAL = timedelta(minutes=10)
# A seal is closed once it has this many events, as it is read and rewritten whole.
FULL = 10_000

_LISTS_PER_SEAL = 900


def note_leaves(leaves: Iterable[tuple[str, Leaf]]) -> None:
    """Each comes with its tenant. Call it in the transaction that makes it happen once."""
    groups = defaultdict(list)
    for tenant, leaf in leaves:
        groups[tenant, leaf.time // DAY].append(leaf)
    Unsealed.objects.bulk_create(
        Unsealed(tenant=tenant, day=day, first=own[0].time, last=own[-1].time, data=packed(own))
        for (tenant, day), own in ((key, sorted(group)) for key, group in groups.items())
    )


def seal_pending(waited: timedelta = timedelta(0)) -> None:
    """Seal what was noted before this call, for each tenant and day that has waited so long."""
    groups = Unsealed.objects.values("tenant", "day").annotate(
        since=Min("created_at"), newest=Max("pk")
    )
    if waited:
        groups = groups.filter(since__lte=timezone.now() - waited)
    for tenant, day, newest in list(groups.order_by("day").values_list("tenant", "day", "newest")):
        while True:
            began = time.monotonic()
            if not _seal_some(tenant, day, newest):
                break
            # SQLite's lock has no queue, so a toggle needs a gap to get in.
            time.sleep(time.monotonic() - began)


def append_seal(actor: Actor, seal: Seal, leaves: Sequence[Leaf], **replacing: Any) -> None:
    """Enter the seal in the log, and keep its leaves under the entry's number."""
    statement = Statement(
        version=1,
        first=moment(seal.first),
        last=moment(seal.last),
        events=len(leaves),
        digest=digest_of(leaves),
        **replacing,
    )
    seal.data = packed(leaves)
    action, day = RESEALED if replacing else SEALED, statement.first.date().isoformat()
    seal.pk = record(actor, action, day, tenant=seal.tenant, **msgspec.to_builtins(statement)).pk
    if leaves:
        seal.save(force_insert=True)


@transaction.atomic
def _seal_some(tenant: str, day: int, newest: int) -> bool:
    waiting = Unsealed.objects.filter(tenant=tenant, day=day, pk__lte=newest).order_by("pk")
    ids = list(waiting.select_for_update().values_list("pk", flat=True)[:_LISTS_PER_SEAL])
    leaves: list[Leaf] = []
    taken = []
    for start in range(0, len(ids), 30):
        for each in waiting.filter(pk__in=ids[start : start + 30]):
            if len(leaves) < FULL:
                leaves += each.leaves()
                taken.append(each.pk)
        if len(leaves) >= FULL:
            break
    Unsealed.objects.filter(pk__in=taken).delete()
    if leaves := sorted(set(leaves)):
        seal = Seal(tenant=tenant, first=leaves[0].time, last=leaves[-1].time)
        seal.sealed_at = timezone.now()
        append_seal(SYSTEM, seal, leaves)
    return bool(taken)
