"""A scope and a filter as a query. Values are only ever terms or a script's parameters."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ingest.store.conditions import check_field, check_text
from ingest.store.interface import Filter
from ingest.store.opensearch.cluster import Json
from ingest.store.opensearch.documents import term
from ingest.store.rows import NUMBER_FIELDS, storable
from trust.scope import Scope

Span = tuple[int, int]

_MAX_TERMS = 50_000
# A wildcard query would read a whole day's terms, and would give meaning to the text.
_CONTAINS = "for (def part : doc.search) { if (part.contains(params.text)) return true; } false"


def matching(scope: Scope, where: Filter, path: str = "") -> Json:
    """All but the times. `path` begins the names of the fields."""
    check_text(where.text)
    wanted = [_valued(field, values, path) for field, values in where.equals.items()]
    wanted += [none_of(_valued(field, values, path)) for field, values in where.excludes.items()]
    if scope.tenants is not None:
        wanted.append(_valued("tenant", sorted(scope.tenants), path))
    if where.text:
        params = {"text": storable(where.text.casefold())}
        wanted.append({"script": {"script": {"source": _CONTAINS, "params": params}}})
    return all_of(*wanted)


def all_of(*queries: Json) -> Json:
    return {"bool": {"filter": queries}}


def any_of(*queries: Json) -> Json:
    return {"bool": {"should": queries}} if queries else {"match_none": {}}


def none_of(*queries: Json) -> Json:
    return {"bool": {"must_not": queries}}


def equal(field: str, value: str | int) -> Json:
    return {"term": {field: value}}


def present(field: str) -> Json:
    return {"exists": {"field": field}}


def among(field: str, values: Iterable[Any]) -> Json:
    listed = list(values)
    starts = range(0, len(listed), _MAX_TERMS)
    return any_of(*({"terms": {field: listed[start : start + _MAX_TERMS]}} for start in starts))


def below(field: str, end: int) -> Json:
    return {"range": {field: {"lt": end}}}


def within(field: str, *spans: Span) -> Json:
    return any_of(*({"range": {field: {"gte": start, "lt": end}}} for start, end in spans))


def by_value(field: str) -> Json:
    return {"terms": {"field": field, "missing_bucket": True}}


def by_time(field: str, width: int) -> Json:
    return {"histogram": {"field": field, "interval": width}}


def _valued(field: str, values: Sequence[str], path: str) -> Json:
    if field != "fingerprint":
        check_field(field)
    terms: list[Any]
    if field in NUMBER_FIELDS:
        numbers = [int(value) for value in values if re.fullmatch("0|-?[1-9][0-9]{0,18}", value)]
        terms = [number for number in numbers if abs(number) < 2**63]
    else:
        terms = [term(storable(v.lower() if field == "fingerprint" else v)) for v in values]
    absent = [none_of(present(path + field))] if "" in values else []
    return any_of(among(path + field, terms), *absent)
