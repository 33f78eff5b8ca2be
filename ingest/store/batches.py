"""How much is folded at once. Folding holds the control database's write lock, as toggles do."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from sandwatch.events import StoredEvent

Item = TypeVar("Item")

MAX_WEIGHT = 1000


def weight(event: StoredEvent) -> int:
    """Each finding may become a row in the register."""
    return 1 + len(event.redactions)


def portions(
    items: Iterable[Item], weigh: Callable[[Item], int], full: int = MAX_WEIGHT
) -> Iterator[list[Item]]:
    portion: list[Item] = []
    total = 0
    for item in items:
        portion.append(item)
        total += weigh(item)
        if total >= full:
            yield portion
            portion, total = [], 0
    if portion:
        yield portion
