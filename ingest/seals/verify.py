"""Checking the stored events against their seals, while ingest, expiry and rescans go on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

import msgspec

from ingest.seals.amending import plan_of
from ingest.seals.models import Amendment, LeafList, Seal, Unsealed
from ingest.seals.queries import is_intact, leaves_in_order, statement_of
from ingest.storage import event_store
from ingest.store.interface import Filter
from sandwatch.events import StoredEvent
from sandwatch.evidence.matching import matches
from sandwatch.evidence.seals import RESEALED, SEAL_ACTIONS, Leaf, moment
from trust.audit.models import AuditEntry
from trust.audit.queries import every_entry
from trust.audit.verify import BrokenLog
from trust.formats import visible
from trust.scope import EVERYTHING

# These entries never expire, since they are what tells expiry from erasure.
TEXT_EXPIRED = "retention.excerpts_expired"

_DOUBTS_PER_LOOK = 2000


@dataclass
class Tally:
    sealed: int = 0
    # Too new for a seal, or being changed.
    waiting: int = 0


def verify_events() -> Tally:
    """Trusts the audit log, so verify that first."""
    _verify_seals()
    tally, text_limit = Tally(), text_expired_before()
    doubts: set[int] = set()
    records = event_store().scan(EVERYTHING, Filter())
    try:
        for leaf, record, seal in matches(records, leaves_in_order(Seal.objects.all())):
            if record and record.text_hash and not _may_lack_text(record.event, text_limit):
                text_limit = text_expired_before()
                if not _may_lack_text(record.event, text_limit):
                    raise BrokenLog(f"{_named(record.event)} has lost its text, and not by expiry.")
            if record and seal:
                tally.sealed += 1
                continue
            tally.waiting += record is not None
            doubts.add(leaf.time)
            if len(doubts) >= _DOUBTS_PER_LOOK:
                _look_again(doubts)
                doubts = set()
    except (OverflowError, TypeError, ValueError, msgspec.DecodeError) as error:
        raise BrokenLog(f"A stored event has been changed, and cannot be read: {error}") from None
    _look_again(doubts)
    return tally


def text_expired_before() -> datetime | None:
    latest = AuditEntry.objects.filter(action=TEXT_EXPIRED).order_by("id").last()
    return datetime.fromisoformat(latest.details["before"]) if latest else None


def _verify_seals() -> None:
    numbers = set(Seal.objects.values_list("pk", flat=True))
    for number in sorted(numbers):
        seal = Seal.objects.filter(pk=number).first()
        if seal and not is_intact(seal):
            raise BrokenLog(f"The seal of audit entry {number} has been changed.")
    owed = set()
    for entry in every_entry(AuditEntry.objects.filter(action__in=SEAL_ACTIONS)):
        said = statement_of(entry)
        owed.discard(said.replaces)
        if said.events and entry.pk not in numbers:
            owed.add(entry.pk)
    for number in sorted(filter(None, owed)):
        later = AuditEntry.objects.filter(action=RESEALED, pk__gt=number)
        if not Seal.objects.filter(pk=number).exists() and not any(
            statement_of(entry).replaces == number for entry in every_entry(later)
        ):
            raise BrokenLog(f"The seal of audit entry {number} is missing.")


def _look_again(times: set[int]) -> None:
    """Reading the seals both before and after the events tells a race from a fault."""
    if not times:
        return
    before, changing = _known(times), set(_changing())
    found = event_store().at(EVERYTHING, times)
    changing.update(_changing())
    after = _known(times)
    stored = {record.leaf(): (record.event, is_pending) for record, is_pending in found}
    missing = {leaf for leaf in before.keys() & after.keys() if leaf not in stored} - changing
    foreign = {leaf for leaf in stored if not stored[leaf][1]} - {*before, *after, *changing}
    if not (missing or foreign):
        return
    time = min(missing | foreign).time
    seal = next((after[leaf] for leaf in missing if leaf.time == time), None)
    event = next((stored[leaf][0] for leaf in foreign if leaf.time == time), None)
    since = f"audit entry {seal.pk} sealed it" if isinstance(seal, Seal) else "it was stored"
    if event and seal:
        raise BrokenLog(f"{_named(event)} has been changed since {since}.")
    if event:
        raise BrokenLog(f"{_named(event)} is in no seal: it was added or moved in the database.")
    raise BrokenLog(f"An event of {moment(time).isoformat()} has been removed since {since}.")


def _known(times: set[int]) -> dict[Leaf, LeafList]:
    # In the order in which a leaf moves, so that none slips between the two reads.
    lists: list[Iterable[LeafList]] = [
        model.objects.filter(first__lte=max(times), last__gte=min(times)).iterator(chunk_size=10)
        for model in (Unsealed, Seal)
    ]
    return {
        leaf: each for part in lists for each in part for leaf in each.leaves() if leaf[0] in times
    }


def _changing() -> Iterator[Leaf]:
    for plan in filter(None, map(plan_of, Amendment.objects.all())):
        yield from (leaf for swap in plan.swaps for leaf in (swap.old, swap.new) if leaf)


def _may_lack_text(event: StoredEvent, limit: datetime | None) -> bool:
    return limit is not None and min(event.time, event.received_at) < limit


def _named(event: StoredEvent) -> str:
    return visible(f"Event {event.id} of {event.time.isoformat()} from {event.sender}")
