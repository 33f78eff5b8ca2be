"""Takes apart a date and time that is not plain ISO 8601.

Nothing is guessed and no part is filled in from today, as general date parsers would.
"""

import re
from typing import NamedTuple

_MONTHS = (
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE", "JULY", "AUGUST", "SEPTEMBER"),
    *("OCTOBER", "NOVEMBER", "DECEMBER"),
)
_WEEKDAY = r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? )?"
_DAY = r"(?P<day>[0-9]{1,2})(?:ST|ND|RD|TH)?"
_NAME = r"(?P<name>[A-Z]{3,9})\.?"
_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2})"
_CLOCK = (
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)?(?: ?(?P<half>[AP])\.?M\.?)?"
    r"(?: ?(?P<offset>(?:UTC|GMT)?[+-][0-9:]{1,5}))?(?: ?\(?(?P<zone>[A-Z]{1,5})\)?)?"
)
_DATES = (
    r"(?P<year>[0-9]{4})[-/.](?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]{1,2})",
    # Wherever dates are written with dots, the day comes first.
    rf"{_DAY}\. ?(?P<month>[0-9]{{1,2}})\. ?{_YEAR}",
    rf"(?P<open>[0-9]{{1,2}})[-/]{_DAY}[-/]{_YEAR}",
    rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
    rf"{_NAME}[- ]{_DAY},?[- ]{_YEAR}",
)
_FORMS = [
    *(re.compile(rf"{_WEEKDAY}{date}(?:(?:[T:_]|,? (?:[@-] |AT )?){_CLOCK})?") for date in _DATES),
    re.compile(rf"{_WEEKDAY}{_NAME} {_DAY} {_CLOCK} (?P<year>[0-9]{{4}})"),
]


class Spelling(NamedTuple):
    year: int
    # The month and the day, unless `is_open` says that they may be the other way round.
    first: int
    second: int
    is_open: bool
    clock: tuple[int, int, int, int]
    zone: str


def spelling_of(text: str) -> Spelling | None:
    text = " ".join(text.upper().split())
    if not (match := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)):
        return None
    parts = match.groupdict("")
    if name := parts.get("name"):
        month = next((n for n, full in enumerate(_MONTHS, 1) if full.startswith(name)), 0)
    else:
        month = int(parts.get("month") or parts["open"])
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if parts["half"]:
        if hour > 12:
            return None
        hour = hour % 12 + (12 if parts["half"] == "P" else 0)
    microsecond = int(parts["fraction"][:6].ljust(6, "0"))
    return Spelling(
        year + 2000 if len(parts["year"]) == 2 else year,
        month,
        int(parts["day"]),
        "open" in parts,
        (hour, int(parts["minute"] or 0), int(parts["second"] or 0), microsecond),
        parts["offset"] or parts["zone"],
    )
