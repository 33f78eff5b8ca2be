"""Keeps the streams' rows up with events."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta
from operator import attrgetter

from ingest.detectors.sightings import grouped
from ingest.streams.models import Stream
from ingest.upserts import upsert
from sandwatch.events import StoredEvent

# Batching and the network explain this much.
SLIGHT_SKEW_SECONDS = 30
# Gaps that follow each other this closely are one spell of trouble.
_SPELL = timedelta(minutes=15)
_FIELDS = [field.name for field in Stream._meta.fields]
_boot = attrgetter("fleet", "runner", "boot")


def fold_streams(events: Sequence[StoredEvent]) -> None:
    # A file or a shipper's backlog says nothing of a runner's clock, unless it is numbered.
    own = (e for e in events if e.runner and (e.boot or e.sender.startswith("runner:")))
    by_boot = grouped((event for event in own if event.sender != "system"), _boot)
    groups = {_digest(group[0]): group for group in by_boot.values()}
    known = Stream.objects.in_bulk(list(groups))
    rows = [
        _updated(known.get(digest) or _new(group[0]), group) for digest, group in groups.items()
    ]
    upsert(Stream, _FIELDS, map(attrgetter(*_FIELDS), rows), key=["digest"])


def _digest(event: StoredEvent) -> str:
    return hashlib.sha256(ascii(_boot(event)).encode()).hexdigest()


def _new(event: StoredEvent) -> Stream:
    named = {"fleet": event.fleet, "runner": event.runner, "boot": event.boot}
    return Stream(
        digest=_digest(event), first_at=event.received_at, last_at=event.received_at, **named
    )


def _updated(stream: Stream, events: Sequence[StoredEvent]) -> Stream:
    now = stream.last_at = max(stream.last_at, *(event.received_at for event in events))
    if numbers := [event.seq for event in events if event.boot and event.seq is not None]:
        ends = [*numbers, *(end for end in (stream.lowest, stream.highest) if end is not None)]
        stream.lowest, stream.highest, before = min(ends), max(ends), stream.missing
        stream.numbered += len(numbers)
        stream.missing = max(max(ends) - min(ends) + 1 - stream.numbered, 0)
        if not stream.missing:
            stream.gap_at = None
        elif stream.missing > before and not (stream.gap_at and now - stream.gap_at < _SPELL):
            stream.gap_at = now
    stream.skew_seconds = max(event.time - event.received_at for event in events).total_seconds()
    is_skewed = abs(stream.skew_seconds) > SLIGHT_SKEW_SECONDS
    stream.skewed_since = (stream.skewed_since or now) if is_skewed else None
    return stream
