"""Reading a period that was typed as its first and last day."""

from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise

from django.http import HttpRequest

from console.pages.forms import typed
from trust.errors import Invalid


def typed_days(request: HttpRequest) -> tuple[datetime | None, datetime | None]:
    """From the start of the first to the end of the last, in UTC. A blank one is None."""
    first, last = (_midnight(typed(request, name)) for name in ("first_day", "last_day"))
    if first and last and first > last:
        raise Invalid("The first day is after the last.")
    return first, last and last + timedelta(days=1)


def quarters(today: date) -> list[tuple[str, date, date]]:
    """The present one and the three before it, each with its first and last day."""
    present = today.year * 4 + (today.month - 1) // 3
    firsts = [date(n // 4, n % 4 * 3 + 1, 1) for n in range(present + 1, present - 4, -1)]
    return [
        (f"Q{first.month // 3 + 1} {first.year}", first, min(after - timedelta(days=1), today))
        for after, first in pairwise(firsts)
    ]


def _midnight(text: str) -> datetime | None:
    try:
        day = date.fromisoformat(text) if text else None
    except ValueError:
        day = date.min
    if day and not 1970 <= day.year < 2200:
        raise Invalid("A day is written like 2026-03-02, and is between 1970 and 2200.")
    return datetime.combine(day, time(), UTC) if day else None
