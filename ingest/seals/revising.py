"""Replaces events that are as they were sealed, and seals what takes their place."""

from collections.abc import Sequence

from ingest.seals.amending import Plan, Swap, amending, settle_abandoned
from ingest.seals.models import Seal, Unsealed
from ingest.seals.queries import is_intact
from ingest.seals.sealing import seal_pending
from ingest.storage import event_store
from ingest.store.interface import Revision, StoreUnavailable
from ingest.store.rows import to_record, to_row
from sandwatch.evidence.seals import Leaf, micros
from trust.actors import Actor
from trust.scope import EVERYTHING


def revise_sealed(actor: Actor, revisions: Sequence[Revision]) -> tuple[list[Revision], int]:
    """Return those that were made, and how many events were left because no seal covers them."""
    settle_abandoned()
    swaps = _swaps(revisions)
    if Unsealed.objects.filter(last__gte=min((leaf.time for leaf in swaps), default=0)).exists():
        seal_pending()
    plans = _plans(swaps)
    sound = [swaps[swap.old][0] for plan in plans.values() for swap in plan.swaps]
    if len(sound) < len(swaps) and _swaps(revisions).keys() != swaps.keys():
        raise StoreUnavailable("These events have just changed; try again.")
    with amending(actor, plans):
        done = event_store().revise(sound)
    return [each for each, ok in zip(sound, done, strict=True) if ok], len(swaps) - len(sound)


def _swaps(revisions: Sequence[Revision]) -> dict[Leaf, tuple[Revision, Swap]]:
    wanted = {(each.before.time, each.before.sender, each.before.id): each for each in revisions}
    swaps = {}
    for record, is_pending in event_store().at(EVERYTHING, [micros(key[0]) for key in wanted]):
        revision = wanted.get((record.event.time, record.event.sender, record.event.id))
        if revision is None or revision.before != record.event:
            continue
        if is_pending:
            raise StoreUnavailable("Some events have yet to be folded; try again.")
        after = to_record(to_row(revision.after, revision.salt, record.text_hash))
        swaps[record.leaf()] = revision, Swap(record.leaf(), after.leaf(), after.event.tenant)
    return swaps


def _plans(swaps: dict[Leaf, tuple[Revision, Swap]]) -> dict[int, Plan]:
    if not swaps:
        return {}
    tenants = {revision.before.tenant for revision, _ in swaps.values()}
    near = Seal.objects.filter(
        tenant__in=tenants, first__lte=max(swaps)[0], last__gte=min(swaps)[0]
    )
    plans = {}
    for seal in near.iterator(chunk_size=10):
        own = [swaps[leaf][1] for leaf in seal.leaves() if leaf in swaps]
        if own and is_intact(seal):
            plans[seal.pk] = Plan("rescan", own)
    return plans
