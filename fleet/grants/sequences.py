"""Each process's sequence numbers in and around a span, found without reading every event."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from ingest.storage import event_store
from ingest.store.interface import Filter
from trust.scope import EVERYTHING

# How far to look on either side for the events that bound the span.
MARGIN = timedelta(days=1)

_FIELDS = ("fleet", "runner", "sender", "boot")
_STEPS = (timedelta(hours=1), timedelta(minutes=1))
_Key = tuple[str, ...]
_Equals = Mapping[str, Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Boot:
    fleet: str
    runner: str
    name: str
    # In the span.
    events: int
    numbered: bool
    # The seq of its last event before the span, its first and last in it, and its first after.
    before: int | None
    first: int | None
    last: int | None
    after: int | None

    @property
    def in_span(self) -> bool:
        """Whether its events show that it ran during the span."""
        return self.events > 0 or (self.before is not None and self.after is not None)

    @property
    def start_known(self) -> bool:
        opening = self.after if self.first is None else self.first
        return self.before is not None or opening in (0, 1)

    @property
    def has_gap(self) -> bool:
        known = [n for n in (self.before, self.first, self.last, self.after) if n is not None]
        arrived = self.events + (self.before is not None) + (self.after is not None)
        return bool(known) and max(known) - min(known) + 1 > arrived


def boots_around(start: datetime, end: datetime, equals: _Equals) -> list[Boot]:
    """Every process that was heard in the span, or within the margin of it."""
    counts, unnumbered = _counts(start, end, equals), _counts(start, end, {**equals, "seq": [""]})
    before, after = _edge(start - MARGIN, start, equals, max), _edge(end, end + MARGIN, equals, min)
    first, last = _edge(start, end, equals, min), _edge(start, end, equals, max)
    return [
        Boot(
            fleet=key[0],
            runner=key[1] or key[2],
            name=key[3],
            events=counts.get(key, 0),
            numbered=bool(key[3]) and key not in unnumbered,
            before=before.get(key),
            first=first.get(key),
            last=last.get(key),
            after=after.get(key),
        )
        for key in sorted({*counts, *before, *after})
    ]


def _counts(start: datetime, end: datetime, equals: _Equals) -> dict[_Key, int]:
    groups = event_store().aggregate(EVERYTHING, Filter(start, end, equals), group_by=_FIELDS)
    return {group.key: group.totals.events for group in groups}


def _edge(
    start: datetime,
    end: datetime,
    equals: _Equals,
    pick: Callable[[Iterable[Any]], Any],
    steps: Sequence[timedelta] = _STEPS,
) -> dict[_Key, int]:
    """Each process's first (`min`) or last (`max`) seq, by closing in on the minute that has it."""
    where = Filter(start, end, equals, excludes={"seq": [""]})
    found: dict[_Key, list[Any]] = defaultdict(list)
    if not steps:
        for group in event_store().aggregate(EVERYTHING, where, group_by=(*_FIELDS, "seq")):
            found[group.key[:-1]].append(int(group.key[-1]))
        return {key: pick(numbers) for key, numbers in found.items()}
    for group in event_store().aggregate(EVERYTHING, where, group_by=_FIELDS, bucket=steps[0]):
        found[group.key].append(group.bucket)
    chosen = defaultdict(list)
    for key, buckets in found.items():
        chosen[pick(buckets)].append(key)
    edges: dict[_Key, int] = {}
    for bucket, keys in chosen.items():
        among = {**equals, "boot": [key[3] for key in keys]}
        inner = _edge(max(start, bucket), min(end, bucket + steps[0]), among, pick, steps[1:])
        edges |= {key: inner[key] for key in keys if key in inner}
    return edges
