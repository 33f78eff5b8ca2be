"""Denials split by the values of some fields, each with the decisions that it is a share of."""

from collections import Counter
from dataclasses import dataclass

from console.pages.selections import Selection
from ingest.store.interface import OVERFLOW


@dataclass(frozen=True)
class Share:
    values: tuple[str, ...]
    denied: int
    decided: int
    # The events with these values, and the events that they are measured against.
    selection: Selection
    base: Selection

    @property
    def rate(self) -> float:
        return self.denied / self.decided


@dataclass(frozen=True)
class Breakdown:
    fields: tuple[str, ...]
    # Most denials first.
    shares: list[Share]
    left_out: int
    denied: int


def breakdown(selection: Selection, *fields: str, limit: int) -> Breakdown:
    """Allowed events have no reason for denial, so a reason's base is all that shares the rest."""
    groups = [group for group in selection.groups(*fields) if group.totals.decided]
    decided = Counter[tuple[str, ...]]()
    for group in groups:
        decided[tuple(_base(fields, group.key).values())] += group.totals.decided
    if "reason" in fields:
        groups = [group for group in groups if group.totals.denied]
    groups.sort(key=lambda group: (-group.totals.denied, -group.totals.decided, group.key))
    shares = [
        Share(
            group.key,
            group.totals.denied,
            decided[tuple(_base(fields, group.key).values())],
            _narrowed(selection, dict(zip(fields, group.key, strict=True))),
            _narrowed(selection, _base(fields, group.key)),
        )
        for group in groups[:limit]
    ]
    denied = sum(group.totals.denied for group in groups)
    return Breakdown(fields, shares, len(groups) - len(shares), denied)


def _base(fields: tuple[str, ...], key: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in zip(fields, key, strict=True) if name != "reason"}


def _narrowed(selection: Selection, values: dict[str, str]) -> Selection:
    """No filter selects the values that a rollup lumped together."""
    return selection.having(**{name: value for name, value in values.items() if value != OVERFLOW})
