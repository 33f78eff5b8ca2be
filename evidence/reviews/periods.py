"""Weeks and days by a zone's own clock, on which a day may have 23 or 25 hours."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import count, pairwise, takewhile
from zoneinfo import ZoneInfo, available_timezones

from ingest.detectors.findings import Span
from trust.errors import Invalid

DAY = timedelta(days=1)
_MOST_STEPS = 31
_STEPS = [
    *(timedelta(minutes=n) for n in (1, 5, 15, 60)),
    *(timedelta(hours=n) for n in (2, 4)),
    *(timedelta(days=n) for n in (1, 7, 28)),
]
_zone_names = cache(available_timezones)


def checked_zone(name: str) -> ZoneInfo:
    if name not in _zone_names():
        raise Invalid("The time zone is UTC or a name such as Europe/Paris.")
    return ZoneInfo(name)


def midnight(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)


def week_start(moment: datetime, weekday: int, zone: ZoneInfo) -> datetime:
    """The latest midnight, up to `moment`, that began such a day (0 is Monday)."""
    day = moment.astimezone(zone).date()
    return midnight(day - (day.weekday() - weekday) % 7 * DAY, zone)


def previous(span: Span, zone: ZoneInfo) -> Span:
    """Of as many local days, so that the same weekdays and hours are compared."""
    on_the_clock = span.end.astimezone(zone) - span.start.astimezone(zone)
    in_days = on_the_clock >= DAY
    length = on_the_clock if in_days else span.end - span.start
    return Span(_shifted(span.start, -length, zone, in_days), span.start)


def step_for(span: Span) -> timedelta:
    length = span.end - span.start
    return next((step for step in _STEPS if length / step <= _MOST_STEPS), _STEPS[-1])


def steps(span: Span, step: timedelta, zone: ZoneInfo) -> list[Span]:
    starts = (_shifted(span.start, number * step, zone, step >= DAY) for number in count(1))
    edges = [span.start, *takewhile(lambda start: start < span.end, starts), span.end]
    return [Span(start, end) for start, end in pairwise(edges)]


def local(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M %Z}"


def dates(span: Span, zone: ZoneInfo) -> str:
    """Such as "Mar 23 to Mar 29, 2026", naming the last day that it touches."""
    first, last = span.start.astimezone(zone), (span.end - timedelta.resolution).astimezone(zone)
    ending = f"{last:%b} {last.day}, {last.year}"
    return ending if first.date() == last.date() else f"{first:%b} {first.day} to {ending}"


def _shifted(moment: datetime, by: timedelta, zone: ZoneInfo, on_the_clock: bool) -> datetime:
    return (moment.astimezone(zone if on_the_clock else UTC) + by).astimezone(UTC)
