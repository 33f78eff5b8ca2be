"""Folds newly stored events into state derived from them, exactly once."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from ingest.folds import FoldedBatch, FoldLock
from ingest.seals.sealing import note_leaves
from ingest.storage import event_store
from ingest.store.batches import portions
from ingest.store.interface import PendingBatch
from sandwatch.events import StoredEvent
from sandwatch.evidence.seals import Leaf

Folder = Callable[[Sequence[StoredEvent]], None]

_BATCHES_PER_READ = 12
# A turn rewrites the rows of every busy runner and session, and a toggle may have to wait for it.
_TURN_WEIGHT = 2500
# SQLite's waiting writers try again at least this often.
_GAP_SECONDS = 0.1
_RUN_TIME = timedelta(seconds=5)
# A batch's record outlives any reading that a stalled worker may still act on.
_READING_LIFE = timedelta(minutes=2)
_RECORD_LIFE = timedelta(minutes=15)
_RECORDS_PER_PRUNE = 10_000


def fold_pending(folders: Sequence[Folder], give_way: Callable[[], None] = lambda: None) -> int:
    """Run for a few seconds at most, and return how many batches were folded.

    `give_way` is called between turns at the lock, and may wait.
    """
    store, started, folded = event_store(), timezone.now(), 0
    turns = _Turns(give_way)
    while (read_at := timezone.now()) - started < _RUN_TIME:
        batches = store.pending_batches(_BATCHES_PER_READ)
        try:
            for portion in portions(batches, _weight, _TURN_WEIGHT):
                leaves = {b.id: [(r.event.tenant, r.leaf()) for r in b.records] for b in portion}
                with turns.taking():
                    folded += _fold(portion, leaves, folders, read_at)
        except _StaleReading:
            break
        store.finish_batches([batch.id for batch in batches])
        if len(batches) < _BATCHES_PER_READ:
            # All that was pending is finished, so no older record is needed any more.
            _prune(read_at - _RECORD_LIFE)
            break
    store.catch_up()
    return folded


def _weight(batch: PendingBatch) -> int:
    """A finding may become rows in the register, which cost more than an event does."""
    return sum(1 + 3 * len(event.redactions) for event in batch.events)


class _StaleReading(Exception):
    pass


class _Turns:
    """SQLite's lock has no queue. Left free after each use, it is soon a waiting toggle's."""

    def __init__(self, give_way: Callable[[], None]) -> None:
        self._give_way, self._free_until = give_way, 0.0

    @contextmanager
    def taking(self) -> Iterator[None]:
        if self._free_until:
            time.sleep(max(self._free_until - time.monotonic(), 0))
            self._give_way()
        began = time.monotonic()
        yield
        ended = time.monotonic()
        self._free_until = ended + min(ended - began, _GAP_SECONDS)


@transaction.atomic
def _fold(
    batches: Sequence[PendingBatch],
    leaves: Mapping[str, Sequence[tuple[str, Leaf]]],
    folders: Sequence[Folder],
    read_at: datetime,
) -> int:
    FoldLock.objects.select_for_update().get_or_create(pk=1)
    done = FoldedBatch.objects.in_bulk([batch.id for batch in batches])
    now = timezone.now()
    if now - read_at > _READING_LIFE:
        raise _StaleReading
    new = [batch for batch in batches if batch.id not in done]
    if events := [event for batch in new for event in batch.events]:
        note_leaves(leaf for batch in new for leaf in leaves[batch.id])
        for folder in folders:
            folder(events)
    FoldedBatch.objects.bulk_create(FoldedBatch(id=batch.id, folded_at=now) for batch in new)
    return len(new)


def _prune(before: datetime) -> None:
    old = FoldedBatch.objects.filter(folded_at__lt=before)
    if old.exists():
        FoldedBatch.objects.filter(pk__in=old.values("pk")[:_RECORDS_PER_PRUNE]).delete()
