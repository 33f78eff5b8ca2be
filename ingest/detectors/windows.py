"""Five-minute windows that slide over event time."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from ingest.detectors.findings import Span

WINDOW = timedelta(minutes=5)
# The finest rollup. Windows move in such steps, so reading one costs the same at any traffic.
STEP = timedelta(seconds=10)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def step_after(time: datetime) -> datetime:
    return time + STEP - (time - _EPOCH) % STEP


def window_at(now: datetime) -> Span:
    """It ends by the clock, so that events stamped in the future cannot move it."""
    end = step_after(now)
    return Span(end - WINDOW, end)


def worst_stretch(excess: Sequence[tuple[datetime, float]]) -> Span:
    """Of steps in order, each with its excess over normal, the run whose sum is largest."""
    best, best_sum = Span(excess[0][0], excess[-1][0] + STEP), 0.0
    start, running = excess[0][0], 0.0
    for time, amount in excess:
        if running <= 0:
            start, running = time, 0.0
        running += amount
        if running > best_sum:
            best, best_sum = Span(start, time + STEP), running
    return best


def gaps_between(whole: Span, holes: Sequence[Span]) -> list[Span]:
    """The parts of `whole` that no hole covers."""
    parts, start = [], whole.start
    for hole in sorted(holes, key=lambda span: span.start):
        parts.append(Span(start, min(hole.start, whole.end)))
        start = max(start, hole.end)
    parts.append(Span(start, whole.end))
    return [part for part in parts if part.start < part.end]
