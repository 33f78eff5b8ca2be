"""Events and their text expire seal by seal. One that differs from its seal is left as found."""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from evidence.retention.keeping import Keeper
from evidence.retention.models import Retention
from evidence.retention.steps import ROWS_PER_STEP, Step, paced
from ingest.detectors.findings import Span
from ingest.seals.amending import WORKING_TIME, Plan, Swap, amending
from ingest.seals.models import Seal
from ingest.seals.queries import is_intact
from ingest.seals.verify import TEXT_EXPIRED, text_expired_before
from ingest.storage import event_store
from sandwatch.events import StoredEvent, dropped_by
from sandwatch.evidence.seals import Record, micros, moment
from trust.actors import SYSTEM
from trust.audit.log import record
from trust.scope import Scope

# An old file that was imported a moment ago is there to be looked at.
GRACE = timedelta(days=1)


def due_seals(retention: Retention) -> list[int]:
    """Each is visited once a day for as long as something keeps part of it."""
    now = timezone.now()
    due = _older(retention.limit("events")) | _older(retention.limit("excerpts")) & Q(has_text=True)
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    seals = Seal.objects.filter(due, sealed_at__lt=now - GRACE, amendment=None)
    return list(seals.exclude(visited_at__gte=today).order_by("last").values_list("pk", flat=True))


def expire_seal(number: int, retention: Retention) -> Iterator[Step]:
    row = Seal.objects.filter(pk=number)
    seal = row.first()
    if seal is None or not is_intact(seal):
        row.update(visited_at=timezone.now())
        return
    span = Span(moment(seal.first), moment(seal.last))
    keeper = Keeper(seal.tenant, span, retention.limit("audit"))
    records = list(_records(seal))
    going = [each for each in records if not keeper.keeps(each.event)]
    if row.filter(_older(retention.limit("events"))).exists():
        if going:
            with amending(SYSTEM, {number: Plan("expiry", [Swap(r.leaf()) for r in going])}):
                done = _in_steps(event_store().expire_events, going)
            yield "events", done
            return
    else:
        going = [each for each in going if each.has_text and not _text_is_result(each.event)]
        if going:
            _record_text_limit(retention.limit("excerpts"))
        done = _in_steps(event_store().expire_text, going)
        if done == len(going):
            left = sum(each.has_text and not _text_is_result(each.event) for each in records)
            row.update(has_text=left > done)
        yield "excerpts", done
        if done < len(going):
            return
    row.update(visited_at=timezone.now())
    yield "events", 0


def _older(limit: datetime) -> Q:
    """An event that claims a time in the future is as old as its arrival."""
    return Q(last__lt=micros(limit)) | Q(sealed_at__lt=limit)


def _records(seal: Seal) -> Iterator[Record]:
    leaves = set(seal.leaves())
    times = sorted({leaf.time for leaf in leaves})
    for start in range(0, len(times), ROWS_PER_STEP):
        found = event_store().at(Scope.of([seal.tenant]), times[start : start + ROWS_PER_STEP])
        yield from (each for each, _ in found if each.leaf() in leaves)


def _text_is_result(event: StoredEvent) -> bool:
    """A probe's outcome and a count of dropped events are facts that happen to be attributes."""
    return event.type == "probe" or dropped_by(event) > 0


def _in_steps(change: Callable[[Sequence[Record]], None], records: Sequence[Record]) -> int:
    deadline = time.monotonic() + WORKING_TIME.total_seconds()
    for start in range(0, len(records), ROWS_PER_STEP):
        if time.monotonic() > deadline:
            return start
        with paced():
            change(records[start : start + ROWS_PER_STEP])
    return len(records)


@transaction.atomic
def _record_text_limit(limit: datetime) -> None:
    recorded = text_expired_before()
    if recorded is None or recorded < limit:
        record(SYSTEM, TEXT_EXPIRED, "excerpts", before=limit)
