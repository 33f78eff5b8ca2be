"""Folds newly stored events into state derived from them, exactly once."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from ingest.folds import FoldedBatch, FoldLock
from ingest.seals.sealing import note_leaves
from ingest.storage import event_store
from ingest.store.batches import portions, weight
from ingest.store.interface import PendingBatch
from sandwatch.events import StoredEvent

Folder = Callable[[Sequence[StoredEvent]], None]

_BATCHES_PER_READ = 50
_RUN_TIME = timedelta(seconds=5)
# A batch's record outlives any reading that a stalled worker may still act on.
_READING_LIFE = timedelta(minutes=2)
_RECORD_LIFE = timedelta(minutes=15)
_RECORDS_PER_PRUNE = 10_000


def fold_pending(folders: Sequence[Folder]) -> int:
    """Run for a few seconds at most, and return how many batches were folded."""
    store, started, folded = event_store(), timezone.now(), 0
    while (read_at := timezone.now()) - started < _RUN_TIME:
        batches = store.pending_batches(_BATCHES_PER_READ)
        try:
            folded += _fold_in_turns(batches, folders, read_at)
        except _StaleReading:
            break
        store.finish_batches([batch.id for batch in batches])
        if len(batches) < _BATCHES_PER_READ:
            # All that was pending is finished, so no older record is needed any more.
            _prune(read_at - _RECORD_LIFE)
            break
    return folded


class _StaleReading(Exception):
    pass


def _fold_in_turns(
    batches: Sequence[PendingBatch], folders: Sequence[Folder], read_at: datetime
) -> int:
    folded = 0
    for portion in portions(batches, lambda batch: sum(map(weight, batch.events))):
        began = time.monotonic()
        folded += _fold(portion, folders, read_at)
        # SQLite's lock has no queue. Left free half of the time, it is soon a waiting toggle's.
        time.sleep(time.monotonic() - began)
    return folded


@transaction.atomic
def _fold(batches: Sequence[PendingBatch], folders: Sequence[Folder], read_at: datetime) -> int:
    FoldLock.objects.select_for_update().get_or_create(pk=1)
    done = FoldedBatch.objects.in_bulk([batch.id for batch in batches])
    now = timezone.now()
    if now - read_at > _READING_LIFE:
        raise _StaleReading
    new = [batch for batch in batches if batch.id not in done]
    if events := [event for batch in new for event in batch.events]:
        note_leaves((each.event.tenant, each.leaf()) for batch in new for each in batch.records)
        for folder in folders:
            folder(events)
    FoldedBatch.objects.bulk_create(FoldedBatch(id=batch.id, folded_at=now) for batch in new)
    return len(new)


def _prune(before: datetime) -> None:
    old = FoldedBatch.objects.filter(folded_at__lt=before)
    if old.exists():
        FoldedBatch.objects.filter(pk__in=old.values("pk")[:_RECORDS_PER_PRUNE]).delete()
