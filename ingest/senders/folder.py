"""Keeps the senders' rows up with their events."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.utils import timezone

from ingest.senders.models import Sender
from ingest.store.interface import OVERFLOW
from sandwatch.events import StoredEvent, dropped_by

# A shipper may name any runner and tenant. Past this many rows, the rest share one.
MAX_ROWS_PER_SENDER = 5000
# When a sender has no room left, rows this old make way.
_STALE = timedelta(days=7)
# After so long a pause makes way for a shorter one. It spans a weekend.
_PAUSE_LIFE = timedelta(days=7)
# A sender's word cannot overflow the column, or the sums over it.
_MAX_DROPPED = 2**40
_CHANGING = ("source", "first_seen", "last_seen", "pause", "resumed_at", "events", "dropped")


def fold_senders(events: Sequence[StoredEvent]) -> None:
    known = Sender.objects.filter(
        sender__in={event.sender for event in events},
        runner__in={OVERFLOW, *(event.runner for event in events)},
    )
    rows = {(row.sender, row.runner, row.tenant, row.fleet): row for row in known}
    room: dict[str, int] = {}
    shares = defaultdict(list)
    for event in events:
        key = (event.sender, event.runner, event.tenant, event.fleet)
        if key not in rows and key not in shares:
            if event.sender not in room:
                room[event.sender] = _make_room(event.sender)
            room[event.sender] -= 1
            if room[event.sender] < 0:
                key = (event.sender, OVERFLOW, "", event.fleet)
        shares[key].append(event)
    identity = ("sender", "runner", "tenant", "fleet")
    changed = [
        _updated(Sender(**dict(zip(identity, key, strict=True))), rows.get(key), share)
        for key, share in shares.items()
    ]
    _note_pauses(changed, rows.values())
    Sender.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=identity, update_fields=_CHANGING
    )


def _note_pauses(changed: Sequence[Sender], before: Iterable[Sender]) -> None:
    heard = {(r.sender, r.runner): r.last_seen for r in sorted(before, key=lambda r: r.last_seen)}
    for row in changed:
        pause = row.last_seen - heard.get((row.sender, row.runner), row.last_seen)
        if not row.resumed_at or pause > row.pause or row.last_seen - row.resumed_at > _PAUSE_LIFE:
            row.pause, row.resumed_at = pause, row.last_seen


def _make_room(sender: str) -> int:
    rows = Sender.objects.filter(sender=sender)
    if rows.count() >= MAX_ROWS_PER_SENDER:
        rows.filter(last_seen__lt=timezone.now() - _STALE).delete()
    return MAX_ROWS_PER_SENDER - rows.count()


def _updated(row: Sender, before: Sender | None, events: Sequence[StoredEvent]) -> Sender:
    times = [event.received_at for event in events]
    if before:
        times += [before.first_seen, before.last_seen]
        row.events, row.dropped = before.events, before.dropped
        row.pause, row.resumed_at = before.pause, before.resumed_at
    row.source, row.first_seen, row.last_seen = events[-1].source, min(times), max(times)
    row.events += len(events)
    row.dropped = min(row.dropped + sum(map(dropped_by, events)), _MAX_DROPPED)
    return row
