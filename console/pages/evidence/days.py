"""Reading a period that was typed as its first and last day."""

from datetime import UTC, date, datetime, time, timedelta

from django.http import HttpRequest

from console.pages.forms import typed
from trust.errors import Invalid


def typed_days(request: HttpRequest) -> tuple[datetime | None, datetime | None]:
    """From the start of the first to the end of the last, in UTC. A blank one is None."""
    first, last = (_midnight(typed(request, name)) for name in ("first_day", "last_day"))
    if first and last and first > last:
        raise Invalid("The first day is after the last.")
    return first, last and last + timedelta(days=1)


def _midnight(text: str) -> datetime | None:
    try:
        day = date.fromisoformat(text) if text else None
    except ValueError:
        day = date.min
    if day and not 1970 <= day.year < 2200:
        raise Invalid("A day is written like 2026-03-02, and is between 1970 and 2200.")
    return datetime.combine(day, time(), UTC) if day else None
