"""The commonest values of some fields among the selected events."""

from collections import Counter
from dataclasses import dataclass

from console.pages.selections import Selection
from ingest.store.interface import OVERFLOW

# One rollup answers for each line.
_READ_TOGETHER = (
    ("type", "decision", "tenant", "tool", "role"),
    ("reason", "endpoint"),
    ("runner", "policy", "fleet", "source"),
)
_VALUES = 5


@dataclass(frozen=True)
class FacetValue:
    value: str
    events: int
    only: Selection
    without: Selection


@dataclass(frozen=True)
class Facet:
    field: str
    values: list[FacetValue]
    left_out: int


def facets_of(selection: Selection) -> list[Facet]:
    """Fields that no event has are left out."""
    facets = []
    for fields in _READ_TOGETHER:
        groups = selection.groups(*fields)
        for position, field in enumerate(fields):
            counts = Counter[str]()
            for group in groups:
                counts[group.key[position]] += group.totals.events
            if named := [each for each in counts.most_common() if each[0] not in ("", OVERFLOW)]:
                values = [_value(selection, field, *each) for each in named[:_VALUES]]
                facets.append(Facet(field, values, len(named) - len(values)))
    return facets


def _value(among: Selection, field: str, value: str, events: int) -> FacetValue:
    condition = {field: [value]}
    return FacetValue(value, events, among.having(**condition), among.lacking(**condition))
