"""Five-minute windows that slide over event time."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from ingest.detectors.findings import Span

WINDOW = timedelta(minutes=5)
# The finest rollup. Windows move in such steps, so reading one costs the same at any traffic.
STEP = timedelta(seconds=10)
# The finest rollup of roles, endpoints, tools and destinations.
MINUTE = timedelta(minutes=1)
# An event that is older than this when it arrives is history: it is learnt from, and alerts nobody.
LATEST_ARRIVAL = timedelta(hours=24)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def floor(time: datetime, step: timedelta) -> datetime:
    return time - (time - _EPOCH) % step


def ceiling(time: datetime, step: timedelta) -> datetime:
    return time + (_EPOCH - time) % step


def window_at(now: datetime) -> Span:
    """It ends by the clock, so that events stamped in the future cannot move it."""
    end = floor(now, STEP) + STEP
    return Span(end - WINDOW, end)


def by_minute(window: Span) -> Span:
    """The window that ends with the minute in which this one ends."""
    end = ceiling(window.end, MINUTE)
    return Span(end - WINDOW, end)


def unhandled(window: Span, handled_until: datetime | None, step: timedelta = STEP) -> Span:
    """What is left of a window in which an alert was resolved. It may be empty."""
    if handled_until is None or not window.start <= handled_until < window.end:
        return window
    return Span(min(floor(handled_until, step) + step, window.end), window.end)


def worst_stretch(excess: Sequence[tuple[datetime, float]], step: timedelta = STEP) -> Span:
    """Of steps in order, each with its excess over normal, the run whose sum is largest."""
    best, best_sum = Span(excess[0][0], excess[-1][0] + step), 0.0
    start, running = excess[0][0], 0.0
    for time, amount in excess:
        if running <= 0:
            start, running = time, 0.0
        running += amount
        if running > best_sum:
            best, best_sum = Span(start, time + step), running
    return best


def gaps_between(whole: Span, holes: Sequence[Span]) -> list[Span]:
    """The parts of `whole` that no hole covers."""
    parts, start = [], whole.start
    for hole in sorted(holes, key=lambda span: span.start):
        parts.append(Span(start, min(hole.start, whole.end)))
        start = max(start, hole.end)
    parts.append(Span(start, whole.end))
    return [part for part in parts if part.start < part.end]
