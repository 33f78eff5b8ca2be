"""Pairs events with the leaves of their seals, holding only the seals that overlap in time."""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sandwatch.evidence.seals import Leaf, Record


class Leaves(NamedTuple):
    """One seal's leaves, in order. None is earlier than `first`."""

    first: int
    seal: int
    leaves: Iterable[Leaf]


class Match(NamedTuple):
    leaf: Leaf
    # None if the event is missing.
    record: Record | None
    # None if no seal covers the event.
    seal: int | None


def matches(records: Iterable[Record], seals: Iterable[Leaves]) -> Iterator[Match]:
    """Both come in order of time. Each event and each leaf is in exactly one match."""
    sealed = _merged(seals)
    upcoming = next(sealed, None)
    # The leaves of the moment at which the events stand.
    waiting: dict[Leaf, int] = {}
    now = None
    for record in records:
        leaf = record.leaf()
        if leaf.time != now:
            now = leaf.time
            yield from (Match(unmet, None, seal) for unmet, seal in waiting.items())
            waiting = {}
            while upcoming and upcoming[0].time <= now:
                if upcoming[0].time < now:
                    yield Match(upcoming[0], None, upcoming[1])
                else:
                    waiting[upcoming[0]] = upcoming[1]
                upcoming = next(sealed, None)
        yield Match(leaf, record, waiting.pop(leaf, None))
    yield from (Match(unmet, None, seal) for unmet, seal in waiting.items())
    while upcoming:
        yield Match(upcoming[0], None, upcoming[1])
        upcoming = next(sealed, None)


def _merged(seals: Iterable[Leaves]) -> Iterator[tuple[Leaf, int]]:
    heap: list[tuple[Leaf, int, int, Iterator[Leaf]]] = []

    def take_before(time: float) -> Iterator[tuple[Leaf, int]]:
        while heap and heap[0][0].time < time:
            leaf, place, seal, rest = heap[0]
            yield leaf, seal
            if following := next(rest, None):
                heapq.heapreplace(heap, (following, place, seal, rest))
            else:
                heapq.heappop(heap)

    for place, (first, seal, leaves) in enumerate(seals):
        yield from take_before(first)
        rest = iter(leaves)
        if leaf := next(rest, None):
            heapq.heappush(heap, (leaf, place, seal, rest))
    yield from take_before(float("inf"))
