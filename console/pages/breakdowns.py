"""Denials split by the values of some fields, each with the decisions that it is a share of."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from console.pages.selections import Selection
from ingest.store.interface import OVERFLOW, Group, total

Key = tuple[str, ...]


@dataclass(frozen=True)
class Share:
    values: Key
    denied: int
    decided: int
    # The events with these values, and the events that they are measured against.
    selection: Selection
    base: Selection
    # In the period before, if that was asked for.
    previous: "Share | None" = None

    @property
    def rate(self) -> float | None:
        return self.denied / self.decided if self.decided else None


@dataclass(frozen=True)
class Breakdown:
    fields: tuple[str, ...]
    # Most denials first.
    shares: list[Share]
    left_out: int
    denied: int


class SharedRead:
    """One read by several fields, which also answers for any of them."""

    def __init__(self, *fields: str) -> None:
        self._fields = fields
        self._read: dict[str, list[Group]] = {}

    def groups(self, selection: Selection, fields: tuple[str, ...]) -> list[Group]:
        if not set(fields).issubset(self._fields):
            return selection.groups(*fields)
        if (name := selection.api_query) not in self._read:
            self._read[name] = selection.groups(*self._fields)
        wide = self._read[name]
        if fields != self._fields and any(OVERFLOW in group.key for group in wide):
            return selection.groups(*fields)  # A smaller rollup may have kept these apart.
        places, parts = [self._fields.index(field) for field in fields], defaultdict(list)
        for group in wide:
            parts[tuple(group.key[place] for place in places)].append(group)
        return [Group(key, None, total(own)) for key, own in parts.items()]


def breakdown(
    selection: Selection,
    *fields: str,
    limit: int,
    compare: bool = False,
    shared: SharedRead | None = None,
) -> Breakdown:
    read = shared or SharedRead(*fields)
    split = _Split(selection, fields, read)
    shares = [split.share(key) for key in split.keys[:limit]]
    if compare and shares:
        before = _Split(selection.previous, fields, read)
        shares = [replace(share, previous=before.share(share.values)) for share in shares]
    return Breakdown(fields, shares, len(split.keys) - len(shares), split.denied.total())


class _Split:
    """Allowed events have no reason for denial, so a reason's base is all that shares the rest."""

    def __init__(self, selection: Selection, fields: tuple[str, ...], read: SharedRead) -> None:
        self._selection, self._fields = selection, fields
        groups = read.groups(selection, fields)
        bases = groups if selection.base == selection else read.groups(selection.base, fields)
        groups = [group for group in groups if group.totals.decided]
        self._decided = Counter[Key]()
        for group in bases:
            self._decided[tuple(self._base(group.key).values())] += group.totals.decided
        if "reason" in fields:
            groups = [group for group in groups if group.totals.denied]
        groups.sort(key=lambda group: (-group.totals.denied, -group.totals.decided, group.key))
        self.keys = [group.key for group in groups]
        self.denied = Counter({group.key: group.totals.denied for group in groups})

    def share(self, key: Key) -> Share:
        return Share(
            key,
            self.denied[key],
            self._decided[tuple(self._base(key).values())],
            narrowed(self._selection, dict(zip(self._fields, key, strict=True))),
            narrowed(self._selection.base, self._base(key)),
        )

    def _base(self, key: Key) -> dict[str, str]:
        return {name: v for name, v in zip(self._fields, key, strict=True) if name != "reason"}


def narrowed(selection: Selection, values: dict[str, str]) -> Selection:
    """No filter selects the values that a rollup lumped together."""
    return selection.having(**{name: value for name, value in values.items() if value != OVERFLOW})
