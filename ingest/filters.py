"""Reads a filter of events from query parameters, for the API and the pages alike."""

import re
from collections.abc import Sequence
from datetime import datetime

from django.http import QueryDict

from ingest.detectors.findings import NEGATION, Series
from ingest.sources.fields import read_field
from ingest.sources.interface import BadRecord
from ingest.sources.times import TIME_FORMS, read_time
from ingest.store.interface import Filter
from ingest.store.rows import FIELDS
from trust.errors import Invalid
from trust.text import redacted_note

PARAMETERS = ("from", "to", "q", "limit", "cursor", *sorted(FIELDS))

_NOT_KEPT = ("from", "to", "limit", "cursor")
_MOST_VALUES = 50
# A `+` that was not escaped arrives as a space.
_LOST_PLUS = re.compile(r"(:[0-9.]+) ([0-9]{2}:?[0-9]{2})$")


def parse_filter(params: QueryDict) -> Filter:
    """An unknown name is an error, since a misspelt one would silently widen the result."""
    if set(params) - {*PARAMETERS, *(NEGATION + name for name in FIELDS)}:
        raise Invalid(
            f"Unknown parameter; the known ones are {', '.join(PARAMETERS)}. "
            f"`{NEGATION}` before a field leaves events out."
        )
    start, end = parse_time(params, "from"), parse_time(params, "to")
    if start and end and start > end:
        raise Invalid("`from` is later than `to`.")
    equals, excludes = _fields(params, ""), _fields(params, NEGATION)
    return Filter(start, end, equals, excludes, params.get("q", "").strip())


def checked_series(series: Series) -> dict[str, str | Sequence[str]]:
    """A filter that is to be kept: it names no times, and people search for credentials too."""
    params = QueryDict(mutable=True)
    for name, given in series.items():
        values = [given] if isinstance(given, str) else given
        if name in _NOT_KEPT or not 0 < len(values) <= _MOST_VALUES:
            raise Invalid(
                f"A filter gives event fields or `q`, each with up to {_MOST_VALUES} values."
            )
        params.setlist(name, [redacted_note("filter", value) for value in values])
    where = parse_filter(params)
    unwanted = {NEGATION + name: values for name, values in where.excludes.items()}
    return {**where.equals, **unwanted, **({"q": where.text[:1000]} if where.text else {})}


def without(params: QueryDict, *names: str) -> QueryDict:
    """For callers with parameters of their own."""
    rest = params.copy()
    for name in names:
        rest.pop(name, None)
    return rest


def only(params: QueryDict, *names: str) -> QueryDict:
    return without(params, *(set(params) - set(names)))


def _fields(params: QueryDict, prefix: str) -> dict[str, list[str]]:
    names = (name.removeprefix(prefix) for name in params if name.startswith(prefix))
    fields = {name: params.getlist(prefix + name) for name in names if name in FIELDS}
    for name in fields.keys() & {"type", "decision"}:
        fields[name] = [value and _choice(name, value) for value in fields[name]]
    return fields


def _choice(name: str, value: str) -> str:
    try:
        return str(read_field(name, value))
    except BadRecord as error:
        raise Invalid(str(error)) from None


def parse_time(params: QueryDict, name: str) -> datetime | None:
    if not (text := params.get(name)):
        return None
    if time := read_time(_LOST_PLUS.sub(r"\1+\2", text)):
        return time
    raise Invalid(f"`{name}` must be {TIME_FORMS}.")
