"""The events with their seals, and the audit entries with the chain that holds them."""

from collections import Counter
from collections.abc import Callable, Iterator

import msgspec
from django.db.models import Max, Min

from evidence.packs.selection import Selection
from evidence.packs.writing import Writer
from ingest.seals.models import Amendment, Seal
from ingest.seals.queries import leaves_in_order, statement_of
from ingest.storage import event_store
from ingest.store.conditions import time_range
from ingest.store.interface import StoreUnavailable
from sandwatch.events import StoredEvent
from sandwatch.evidence import manifest
from sandwatch.evidence.chain import CheckpointBody
from sandwatch.evidence.manifest import AuditRow, EventProof, LogLine, SealLine
from sandwatch.evidence.matching import matches
from sandwatch.evidence.seals import RESEALED, SEAL_ACTIONS, Statement, micros
from trust.audit.models import AuditEntry
from trust.audit.queries import details_of, every_entry

# Told how many more rows have been written.
Tick = Callable[[int], None]

_ROWS_PER_TICK = 1000
_encode = msgspec.json.Encoder().encode
_CHANGED = "Expiry or a rescan changed these events during the export; try again."


def write_events(writer: Writer, chosen: Selection, size: int, tick: Tick) -> Counter[str]:
    """Those that the log's first `size` entries seal. Count the `unsealed`, and the `missing`."""
    scope, where = chosen.events()
    start, end = time_range(where)
    near = Seal.objects.filter(pk__lte=size, first__lt=end, last__gte=start, **scope.lookup())
    used, counts = set(), Counter[str]()

    def events() -> Iterator[StoredEvent]:
        found = matches(event_store().scan(scope, where), leaves_in_order(near))
        for number, (leaf, record, seal) in enumerate(found, 1):
            if record and seal is None:
                counts["unsealed"] += record.event.received_at < chosen.began
            elif record:
                used.add(seal)
                proofs.add(_encode(EventProof(record.salt, record.text_hash)) + b"\n")
                yield record.event
            elif chosen.is_period and start <= leaf.time < end:
                counts["missing"] += 1
            if number % _ROWS_PER_TICK == 0:
                tick(_ROWS_PER_TICK)

    with writer.spool() as proofs, writer.spool() as seals:
        writer.add_table("events", StoredEvent.__struct_fields__, events())
        writer.add_spool(manifest.EVENT_PROOFS, proofs)
        for _, seal, leaves in leaves_in_order(near):
            if chosen.is_period or seal in used:
                seals.add(_encode(SealLine(seal, list(leaves))) + b"\n")
                chosen.cited.add(seal)
                tick(0)
        writer.add_spool(manifest.SEALS, seals)
    is_changing = Amendment.objects.filter(seal__in=near).exists()
    later = AuditEntry.objects.filter(pk__gt=size, action=RESEALED, **scope.lookup())
    replaced = (statement_of(entry) for entry in every_entry(later))
    was_changed = any(micros(s.first) < end and micros(s.last) >= start for s in replaced)
    if was_changed or (is_changing and counts["missing"]):
        raise StoreUnavailable(_CHANGED)
    return counts


def write_log(
    writer: Writer, chosen: Selection, end: tuple[CheckpointBody, str], tick: Tick
) -> None:
    """Every entry up to the checkpoint is there as a leaf; those that are shown, whole."""
    checkpoint, signed = end
    cited = chosen.cited | _neighbours(chosen)

    def shown() -> Iterator[AuditRow]:
        for entry in every_entry(AuditEntry.objects.filter(pk__lte=checkpoint.size)):
            is_shown = entry.body and chosen.scope.covers(entry.tenant)
            if is_shown and (entry.pk in cited or _is_of_period(entry, chosen)):
                lines.add(_encode(LogLine(entry.pk, entry.leaf, entry.salt, entry.body)) + b"\n")
                yield _row(entry)
            else:
                lines.add(_encode(LogLine(entry.pk, entry.leaf)) + b"\n")
            if entry.pk % _ROWS_PER_TICK == 0:
                tick(_ROWS_PER_TICK)

    with writer.spool() as lines:
        writer.add_table("audit", AuditRow.__struct_fields__, shown())
        writer.add_spool(manifest.LOG, lines)
    writer.add(manifest.CHECKPOINT, signed + "\n")


def _row(entry: AuditEntry) -> AuditRow:
    copied = {
        name: getattr(entry, name) for name in ("time", "tenant", "actor", "action", "target")
    }
    return AuditRow(entry=entry.pk, details=details_of(entry), **copied)


def _is_of_period(entry: AuditEntry, chosen: Selection) -> bool:
    if not chosen.is_period:
        return False
    if chosen.start <= entry.time < chosen.end:
        return True
    if entry.action not in SEAL_ACTIONS or not chosen.pack.events:
        return False
    # Whenever it was made: a late arrival's seal, or the one that says what expired.
    try:
        said = msgspec.convert(details_of(entry), Statement)
    except msgspec.ValidationError:
        return True
    return said.first < chosen.end and said.last >= chosen.start


def _neighbours(chosen: Selection) -> set[int]:
    """The entries on either side of a period, which show that none of it was left off the ends."""
    if chosen.tenant or not chosen.is_period:
        return set()
    before = AuditEntry.objects.filter(time__lt=chosen.start).aggregate(entry=Max("pk"))
    after = AuditEntry.objects.filter(time__gte=chosen.end).aggregate(entry=Min("pk"))
    return {before["entry"], after["entry"]}
