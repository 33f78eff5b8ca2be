"""Times, as emitters and people write them."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

TIME_FORMS = "an ISO 8601 time such as 2026-03-02T10:15:04Z, or seconds to nanoseconds since 1970"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Shorter numbers would be times before 1973, and are more likely a date or a duration.
_NUMBER = re.compile(r"[1-9][0-9]{8,18}(\.[0-9]{1,30})?")
_DATE = re.compile(r"([0-9]{4})[-/]([0-9]{2})[-/]([0-9]{2})")


def read_time(value: object) -> datetime | None:
    """In UTC, which a time without a zone is taken to be in. None if it is no time."""
    if not isinstance(value, str | int | float):
        return None
    try:
        text = str(int(value) if isinstance(value, float) and value > 1e15 else value).strip()
        if _NUMBER.fullmatch(text):
            return _since_epoch(Decimal(text))
        text = _DATE.sub(r"\1-\2-\3", text.upper(), count=1).removesuffix(" UTC")
        if text.isdecimal():
            return None
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def from_nanoseconds(nanoseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000)


def _since_epoch(number: Decimal) -> datetime:
    """The unit is the one that gives a time between 1973 and 5138."""
    while number < 10**17:
        number *= 1000
    return from_nanoseconds(int(number))
