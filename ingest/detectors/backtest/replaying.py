"""Plays a series through the arithmetic of the live spike detectors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache

from ingest.detectors import spikes
from ingest.detectors.spikes import Spike, SpikeTest


def spikes_in(
    series: Sequence[tuple[datetime, float]], test: SpikeTest
) -> Iterator[tuple[int, Spike]]:
    """Each row, by its index, at which a detector would fire. `series` is oldest first.

    Nobody is there to call a spike an incident, so each becomes part of the history.
    """
    # Counted from the first row, so that rows a few seconds early stay in their own minute.
    start = series[0][0]
    minutes = [
        int(start.timestamp()) // 60 + round((t - start).total_seconds() / 60) for t, _ in series
    ]
    amounts: dict[int, float] = defaultdict(float)
    for minute, (_, value) in zip(minutes, series, strict=True):
        amounts[minute] += value
    first_hour = minutes[0] // 60
    peaks = spikes.hourly_peaks(amounts, first_hour)
    # An hour without rows was not measured, where a live count would have been zero.
    bars = cache(
        lambda hour: spikes.bars_at(hour, peaks, first_hour, test, lambda h: h not in peaks)
    )
    for minute, index in {minute: index for index, minute in enumerate(minutes)}.items():
        if spike := spikes.judge(spikes.sums_at(amounts, minute), bars(minute // 60), test):
            yield index, spike
