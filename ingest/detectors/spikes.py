"""When an amount is a spike. Live detectors and `sandwatch backtest` share this arithmetic.

Sums over 5, 15 and 60 minutes are held to the highest that earlier days reached. Times are whole
minutes or hours since 1970.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ingest.detectors.findings import Severity

WIDTHS = (5, 15, 60)
MEMORY_HOURS = 28 * 24
LEARNING_HOURS = 48

# One number for each width.
Sums = Sequence[float]


@dataclass(frozen=True)
class SpikeTest:
    # A page beats the record by this much, the second-highest day by `outlier_factor`, or a busy
    # day by `surge_factor`. The last two keep one large day, or several, from hiding the next.
    record_factor: float = 1.35
    outlier_factor: float = 1.75
    surge_factor: float = 6
    # A ticket beats a busy day, which a quarter of the days exceed, by this much.
    ticket_factor: float = 1.8
    # Less than this in five minutes is never a spike.
    minimum: float = 0
    # More than this in five minutes is a spike while there is little history.
    fixed_limit: float = float("inf")


@dataclass(frozen=True)
class Bar:
    """What a sum over `width` minutes may reach."""

    width: int
    ticket: float
    page: float
    # The peak of an ordinary day, or hour while learning; None with no history.
    usual_peak: float | None


@dataclass(frozen=True)
class Spike:
    severity: Severity
    amount: float
    bar: Bar


def sums_at(amounts: Mapping[int, float], minute: int) -> list[float]:
    """Up to and including that minute."""
    recent = [amounts.get(minute - back, 0) for back in range(WIDTHS[-1])]
    return [sum(recent[:width]) for width in WIDTHS]


def hourly_peaks(amounts: Mapping[int, float], first_hour: int) -> dict[int, list[float]]:
    """`amounts` is by minute, and begins an hour before `first_hour`."""
    peaks: dict[int, list[float]] = {}
    for minute in amounts:
        if (hour := minute // 60) >= first_hour:
            sums = sums_at(amounts, minute)
            peaks[hour] = list(map(max, peaks.get(hour, sums), sums))
    return peaks


def bars_at(
    hour: int,
    peaks: Mapping[int, Sums],
    first_hour: int,
    test: SpikeTest,
    is_incident: Callable[[int], bool] = lambda hour: False,
) -> list[Bar]:
    """From the hours before the previous one, so that a spike cannot raise its own bar.

    An hour since `first_hour` that has no peak had nothing to count.
    """
    hours = range(max(first_hour, hour - MEMORY_HOURS), hour - 1)
    nothing = [0.0] * len(WIDTHS)
    known = {each: peaks.get(each, nothing) for each in hours if not is_incident(each)}
    if len(hours) < LEARNING_HOURS or len(known) < LEARNING_HOURS // 2:
        yesterday = max(known.get(hour - back, nothing)[0] for back in (23, 24, 25))
        peaks_so_far = sorted((sums[0] for sums in known.values()), reverse=True)
        return [_learning_bar(peaks_so_far, yesterday, test)]
    days: dict[int, list[Sums]] = defaultdict(list)
    for each, sums in known.items():
        days[each // 24].append(sums)
    tops = [[max(column) for column in zip(*day, strict=True)] for day in days.values()]
    return [
        _bar(width, sorted(column, reverse=True), test)
        for width, column in zip(WIDTHS, zip(*tops, strict=True), strict=True)
    ]


def judge(sums: Sums, bars: Sequence[Bar], test: SpikeTest) -> Spike | None:
    spikes = [
        Spike("page" if amount > bar.page else "ticket", amount, bar)
        for amount, bar in zip(sums, bars, strict=False)
        # A long sum stays high for a while after the trouble, so it counts only while that goes on.
        if amount > bar.ticket and sums[0] >= max(test.minimum, bar.ticket * 5 / bar.width / 2)
    ]
    return min(spikes, key=lambda spike: (spike.severity, spike.bar.width), default=None)


def _bar(width: int, peaks: Sequence[float], test: SpikeTest) -> Bar:
    record, second = peaks[0], peaks[min(1, len(peaks) - 1)]
    busy = min(second, peaks[len(peaks) // 4])
    page = min(test.record_factor * record, test.outlier_factor * second, test.surge_factor * busy)
    ticket = min(page, test.ticket_factor * busy)
    return Bar(width, ticket, page, peaks[len(peaks) // 2])


def _learning_bar(peaks: Sequence[float], yesterday: float, test: SpikeTest) -> Bar:
    """A day's rhythm is not known yet, so only a leap or the fixed limit counts."""
    if len(peaks) < 2:
        limit = max(test.fixed_limit, 3 * max(peaks, default=0))
        return Bar(WIDTHS[0], limit, limit, None)
    limit = min(test.surge_factor * peaks[1], max(test.fixed_limit, 3 * peaks[1]))
    # What also came at this hour yesterday is a nightly job.
    limit = max(limit, test.outlier_factor * yesterday)
    return Bar(WIDTHS[0], limit, limit, peaks[len(peaks) // 2])
