"""Keeps the senders' rows up with their events."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from operator import attrgetter

from django.utils import timezone

from ingest.senders.models import Sender
from ingest.store.interface import OVERFLOW
from ingest.upserts import upsert
from sandwatch.events import StoredEvent, dropped_by

# A shipper may name any runner and tenant. Past this many rows, the rest share one.
MAX_ROWS_PER_SENDER = 5000
# When a sender has no room left, rows this old make way.
_STALE = timedelta(days=7)
# After so long a pause makes way for a shorter one. It spans a weekend.
_PAUSE_LIFE = timedelta(days=7)
# A sender's word cannot overflow the column, or the sums over it.
_MAX_DROPPED = 2**40
_IDENTITY = ("sender", "runner", "tenant", "fleet")
_FIELDS = [field.name for field in Sender._meta.fields if not field.primary_key]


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
    heard = {
        (row.sender, row.runner): row.last_seen
        for row in sorted(rows.values(), key=lambda row: row.last_seen)
    }
    changed = [
        _updated(rows.get(key) or _new(key, share[0]), share, heard.get(key[:2]))
        for key, share in shares.items()
    ]
    upsert(Sender, _FIELDS, map(attrgetter(*_FIELDS), changed), key=_IDENTITY)


def _make_room(sender: str) -> int:
    rows = Sender.objects.filter(sender=sender)
    if rows.count() >= MAX_ROWS_PER_SENDER:
        rows.filter(last_seen__lt=timezone.now() - _STALE).delete()
    return MAX_ROWS_PER_SENDER - rows.count()


def _new(key: tuple[str, ...], event: StoredEvent) -> Sender:
    identity = dict(zip(_IDENTITY, key, strict=True))
    return Sender(**identity, first_seen=event.received_at, last_seen=event.received_at)


def _updated(row: Sender, events: Sequence[StoredEvent], heard: datetime | None) -> Sender:
    """`heard` is when the runner was last heard from before, under any tenant."""
    times = [row.first_seen, row.last_seen, *(event.received_at for event in events)]
    row.source, row.first_seen, row.last_seen = events[-1].source, min(times), max(times)
    row.events += len(events)
    dropped = sum(dropped_by(event) for event in events if event.reason)
    row.dropped = min(row.dropped + dropped, _MAX_DROPPED)
    pause = row.last_seen - (heard or row.last_seen)
    if not row.resumed_at or pause > row.pause or row.last_seen - row.resumed_at > _PAUSE_LIFE:
        row.pause, row.resumed_at = pause, row.last_seen
    return row
