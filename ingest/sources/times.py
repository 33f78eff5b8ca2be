"""Times, as emitters and people write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from ingest.sources.dates import Spelling, spelling_of
from trust.errors import Invalid

DateOrder = Literal["day-first", "month-first"]

TIME_FORMS = "an ISO 8601 time such as 2026-03-02T10:15:04Z, or seconds to nanoseconds since 1970"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Shorter numbers would be times before 1973, and are more likely a date or a duration.
_NUMBER = re.compile(r"[1-9][0-9]{8,18}([.,][0-9]{1,30})?")
# A spreadsheet shows six digits of a long number, and saves what it shows.
_EXPONENT = re.compile(r"[1-9]\.[0-9]{9,30}[eE]\+?(0?9|1[0-8])")
_COMPACT = re.compile(r"(20[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9])([0-2][0-9](?:[0-5][0-9]){1,2})")
_ISO = re.compile(r"[0-9]{4}-?[0-9]{2}-?[0-9]{2}[T ][0-9]")
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([01]?[0-9]|2[0-3])(?::?([0-5][0-9]))?")
_MAX_LENGTH = 100
_WRITTEN = (str, int, float)


class NotATime(ValueError):
    """The message finishes a sentence that begins with the value's name, and quotes nothing."""

    def __init__(self, cause: str = f"must be {TIME_FORMS}") -> None:
        super().__init__(cause)


class Calendar:
    """Reads the times of one file or request, and remembers what it had to assume."""

    def __init__(self, zone: str = "", order: DateOrder | None = None) -> None:
        self._zone_name, self._zone = zone or "UTC", zone_named(zone) if zone else UTC
        self._order = order
        self.zoneless = 0
        self._repeated = 0

    def read(self, value: object) -> datetime:
        """In UTC."""
        if isinstance(value, bool) or not isinstance(value, _WRITTEN):
            raise NotATime
        try:
            text = str(int(value) if isinstance(value, float) and value > 1e15 else value).strip()
            if len(text) > _MAX_LENGTH:
                raise NotATime
            time = self._parse(text)
            return (time if time.tzinfo else self._placed(time)).astimezone(UTC)
        except NotATime:
            raise
        except (ValueError, OverflowError):
            raise NotATime from None

    def learn(self, values: Iterable[object]) -> None:
        """One date such as 25/03/2026 settles the order for its whole column."""
        texts = (value for value in values if isinstance(value, str) and len(value) <= _MAX_LENGTH)
        spellings = (spelling_of(text.strip()) for text in texts if self._order is None)
        orders = {_evident_order(spelling) for spelling in spellings if spelling} - {None}
        if len(orders) == 1:
            [self._order] = orders

    def notes(self) -> list[str]:
        notes = []
        if self.zoneless:
            notes.append(f"Times with no zone were read as {self._zone_name}: {self.zoneless:,}.")
        if self._repeated:
            notes.append(
                "Times that a change of the clocks repeats or skips were read with the offset "
                f"before it: {self._repeated:,}."
            )
        return notes

    def _parse(self, text: str) -> datetime:
        if _ISO.match(text):
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        if compact := _COMPACT.fullmatch(text):
            return datetime.fromisoformat(f"{compact[1]}T{compact[2]}")
        if _NUMBER.fullmatch(text) or _EXPONENT.fullmatch(text):
            return _since_epoch(Decimal(text.replace(",", ".")))
        if (spelling := spelling_of(text)) is None:
            raise NotATime
        month, day = spelling.first, spelling.second
        if spelling.is_open and self._order_of(spelling) == "day-first":
            month, day = day, month
        zone = self._zone_of(spelling.zone)
        return datetime(spelling.year, month, day, *spelling.clock, tzinfo=zone)

    def _order_of(self, spelling: Spelling) -> DateOrder:
        evident = _evident_order(spelling)
        self._order = self._order or evident
        if evident not in (None, self._order):
            raise NotATime(f"is {evident}, while the dates are read as {self._order}")
        if self._order is None and spelling.first != spelling.second:
            raise NotATime(
                "could have its day or its month first; say which with --dates day-first or "
                "--dates month-first"
            )
        return self._order or "day-first"

    def _zone_of(self, name: str) -> tzinfo | None:
        if name in ("", "Z", "UTC", "GMT"):
            return UTC if name else None
        if offset := _offset(name):
            return offset
        raise NotATime("has a zone's abbreviation, which may mean several; write it as +01:00")

    def _placed(self, time: datetime) -> datetime:
        time = time.replace(tzinfo=self._zone)
        self.zoneless += 1
        self._repeated += time.utcoffset() != time.replace(fold=1).utcoffset()
        return time


def read_time(value: object) -> datetime | None:
    """In UTC, which a time without a zone is taken to be in. None if it is no time."""
    try:
        return Calendar().read(value)
    except NotATime:
        return None


def zone_named(name: str) -> tzinfo:
    if name.upper() in ("UTC", "Z"):
        return UTC
    try:
        return _offset(name.upper()) or ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise Invalid("A time zone is a name such as Europe/Paris, or an offset.") from None


def date_order(name: str) -> DateOrder | None:
    orders: tuple[DateOrder, ...] = get_args(DateOrder)
    if name and name not in orders:
        raise Invalid("Dates are day-first or month-first.")
    return next((order for order in orders if order == name), None)


def from_nanoseconds(nanoseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000)


def _evident_order(spelling: Spelling) -> DateOrder | None:
    if not spelling.is_open or (spelling.first > 12) == (spelling.second > 12):
        return None
    return "day-first" if spelling.first > 12 else "month-first"


def _offset(text: str) -> tzinfo | None:
    if not (match := _OFFSET.fullmatch(text)):
        return None
    size = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return timezone(-size if match[1] == "-" else size)


def _since_epoch(number: Decimal) -> datetime:
    """The unit is the one that gives a time between 1973 and 5138."""
    while number < 10**17:
        number *= 1000
    return from_nanoseconds(int(number))
