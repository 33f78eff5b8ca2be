"""A pack's tables of records. Their columns are part of the pack format, so each is named here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple


class Table(NamedTuple):
    name: str
    columns: Sequence[str]
    rows: Iterable[Any]


def table(name: str, columns: str, rows: Iterable[tuple[object, Mapping[str, object]]]) -> Table:
    """Each row is an object, and those of its columns that are not simply its attributes."""
    names = columns.split()
    cells = (
        {column: own[column] if column in own else getattr(row, column) for column in names}
        for row, own in rows
    )
    return Table(name, names, cells)
