"""Reading the fields of a review's forms."""

from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from django.http import HttpRequest

from console.pages.forms import typed
from evidence.reviews.format import Unit
from trust.errors import Invalid

# What people type a target in, and how many of the metric's own unit that is.
TARGET_UNITS: dict[Unit, tuple[str, Decimal]] = {
    "count": ("", Decimal(1)),
    "rate": ("%", Decimal("0.01")),
    "bytes": ("MB", Decimal(10**6)),
    "seconds": ("minutes", Decimal(60)),
}


def typed_target(request: HttpRequest, unit: Unit) -> float:
    try:
        # Decimal, so that 7% is the very number that 7 of 100 gives.
        return float(Decimal(typed(request, "target")) * TARGET_UNITS[unit][1])
    except ArithmeticError:
        raise Invalid("The target is a number.") from None


def typed_date(request: HttpRequest, name: str) -> date | None:
    try:
        return date.fromisoformat(text) if (text := typed(request, name)) else None
    except ValueError:
        raise Invalid("A date is written like 2026-03-02.") from None


def typed_time(request: HttpRequest, name: str, zone: ZoneInfo) -> datetime:
    try:
        time = datetime.fromisoformat(typed(request, name))
        return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid("A time is written like 2026-03-02 10:00.") from None
