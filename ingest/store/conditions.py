"""A scope and a filter as SQL. Events and rollups name their columns alike, so it fits both."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from ingest.store.engine import marks
from ingest.store.interface import Filter
from ingest.store.rows import EARLIEST, GROUP_FIELDS, LATEST, NUMBER_FIELDS, storable, to_micros
from trust.errors import Invalid
from trust.scope import Scope

_MAX_TEXT_LENGTH = 1000
_HOUR = 3_600_000_000
_MOST_HOURS = 100 * 24


@dataclass(frozen=True)
class Condition:
    sql: str
    params: Sequence[Any] = ()

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(f"{self.sql} AND {other.sql}", [*self.params, *other.params])


def check_field(field: str) -> str:
    if field not in GROUP_FIELDS:
        known = ", ".join(sorted(GROUP_FIELDS))
        raise Invalid(f"Events can be filtered and grouped only by {known}.")
    return field


def check_text(text: str) -> None:
    if len(text) > _MAX_TEXT_LENGTH:
        raise Invalid(f"Search for at most {_MAX_TEXT_LENGTH:,} characters.")


def as_text(field: str) -> str:
    """The expression for a field's value, which is "" where it is absent."""
    check_field(field)
    return f"COALESCE(CAST({field} AS TEXT), '')" if field in NUMBER_FIELDS else f'"{field}"'


def time_range(where: Filter) -> tuple[int, int]:
    return (
        to_micros(where.start) if where.start else EARLIEST,
        to_micros(where.end) if where.end else LATEST + 1,
    )


def between(column: str, start: int, end: int) -> Condition:
    return Condition(f'"{column}" >= ? AND "{column}" < ?', [start, end])


def during(where: Filter, start: int, end: int) -> Condition:
    """Events of a span. For a session, it names the hours by which sessions are indexed."""
    span, sessions = between("time", start, end), where.equals.get("session", [""])
    hours = range(start // _HOUR, (end - 1) // _HOUR + 1)
    if start < 0 or not all(sessions) or not 0 < len(hours) <= _MOST_HOURS:
        return span
    named = ", ".join(map(str, hours))
    return span & Condition(f""""session" <> '' AND "time" / {_HOUR} IN ({named})""")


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
    check_text(where.text)
    if where.text:
        condition &= _containing("search", where.text.casefold())
    return condition


def _among(field: str, values: Sequence[str]) -> Condition:
    if not values:
        return Condition("FALSE")
    if field == "fingerprint":
        tests = [_holding(value) for value in values]
        params = [param for test in tests for param in test.params]
        among = Condition(f"({' OR '.join(test.sql for test in tests)})", params)
    else:
        sql = f"{as_text(field)} IN ({marks(len(values))})"
        among = Condition(sql, [storable(value) for value in values])
    if field in ("fingerprint", "redaction") and all(values):
        # Implied, but it takes these very words for an engine to use the index of redacted events.
        return Condition("redaction <> ''") & among
    if field == "type" and set(values) == {"probe"}:
        return Condition("type = 'probe'")  # Likewise, for the index of probes.
    return among


def _holding(fingerprint: str) -> Condition:
    """Other strings in the list cannot pass for this one, because JSON escapes their quotes."""
    if not fingerprint:
        named = "REPLACE(redactions, '\"fingerprint\":\"\"', '')"
        return Condition(f"{named} NOT LIKE ?", ['%"fingerprint":%'])
    quoted = msgspec.json.encode(storable(fingerprint[:_MAX_TEXT_LENGTH].lower())).decode()
    return _containing("redactions", f'"fingerprint":{quoted}')


def _containing(column: str, text: str) -> Condition:
    literal = re.sub("[!%_]", r"!\g<0>", storable(text))
    return Condition(f"{column} LIKE ? ESCAPE '!'", [f"%{literal}%"])
