"""Reads a filter of events from query parameters, for the API and the pages alike."""

import re
from datetime import datetime

from django.http import QueryDict

from ingest.sources.fields import read_field
from ingest.sources.interface import BadRecord
from ingest.sources.times import TIME_FORMS, read_time
from ingest.store.interface import Filter
from ingest.store.rows import FIELDS
from trust.errors import Invalid

PARAMETERS = ("from", "to", "q", "limit", "cursor", *sorted(FIELDS))

# A `+` that was not escaped arrives as a space.
_LOST_PLUS = re.compile(r"(:[0-9.]+) ([0-9]{2}:?[0-9]{2})$")


def parse_filter(params: QueryDict) -> Filter:
    """An unknown name is an error, since a misspelt one would silently widen the result."""
    if set(params) - set(PARAMETERS):
        raise Invalid(f"Unknown parameter; the known ones are {', '.join(PARAMETERS)}.")
    start, end = _time(params, "from"), _time(params, "to")
    if start and end and start > end:
        raise Invalid("`from` is later than `to`.")
    equals = {name: params.getlist(name) for name in params if name in FIELDS}
    for name in equals.keys() & {"type", "decision"}:
        equals[name] = [value and _choice(name, value) for value in equals[name]]
    return Filter(start, end, equals, text=params.get("q", "").strip())


def _choice(name: str, value: str) -> str:
    try:
        return str(read_field(name, value))
    except BadRecord as error:
        raise Invalid(str(error)) from None


def _time(params: QueryDict, name: str) -> datetime | None:
    if not (text := params.get(name)):
        return None
    if time := read_time(_LOST_PLUS.sub(r"\1+\2", text)):
        return time
    raise Invalid(f"`{name}` must be {TIME_FORMS}.")
