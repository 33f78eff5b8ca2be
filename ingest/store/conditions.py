"""A scope and a filter as SQL. Events and rollups name their columns alike, so it fits both."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ingest.store.engine import marks
from ingest.store.interface import Filter
from ingest.store.rows import EARLIEST, FIELDS, LATEST, NUMBER_FIELDS, storable, to_micros
from trust.errors import Invalid
from trust.scope import Scope

_MAX_TEXT_LENGTH = 1000


@dataclass(frozen=True)
class Condition:
    sql: str
    params: Sequence[Any] = ()

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(f"{self.sql} AND {other.sql}", [*self.params, *other.params])


def as_text(field: str) -> str:
    """The expression for a field's value, which is "" where it is absent."""
    if field not in FIELDS:
        raise Invalid(f"Events can be filtered and grouped only by {', '.join(sorted(FIELDS))}.")
    return f"COALESCE(CAST({field} AS TEXT), '')" if field in NUMBER_FIELDS else f'"{field}"'


def time_range(where: Filter) -> tuple[int, int]:
    return (
        to_micros(where.start) if where.start else EARLIEST,
        to_micros(where.end) if where.end else LATEST + 1,
    )


def between(column: str, start: int, end: int) -> Condition:
    return Condition(f'"{column}" >= ? AND "{column}" < ?', [start, end])


def matching(scope: Scope, where: Filter) -> Condition:
    """All but the times."""
    condition = Condition("TRUE")
    if scope.tenants is not None:
        condition &= _among("tenant", sorted(scope.tenants))
    for field, values in where.equals.items():
        condition &= _among(field, values)
    for field, values in where.excludes.items():
        among = _among(field, values)
        condition &= Condition(f"NOT ({among.sql})", among.params)
    if len(where.text) > _MAX_TEXT_LENGTH:
        raise Invalid(f"Search for at most {_MAX_TEXT_LENGTH:,} characters.")
    if where.text:
        literal = re.sub("[!%_]", r"!\g<0>", storable(where.text).casefold())
        condition &= Condition("search LIKE ? ESCAPE '!'", [f"%{literal}%"])
    return condition


def _among(field: str, values: Sequence[str]) -> Condition:
    sql = f"{as_text(field)} IN ({marks(len(values))})"
    return Condition(sql if values else "FALSE", [storable(value) for value in values])
