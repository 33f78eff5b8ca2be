"""How much ordinary work there is: a small pilot for weeks, opened to everybody hours ago.

The pilot keeps the past small enough to be played in seconds.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from random import Random

from console.demo.calls import Call
from console.demo.leaks import leaky_call
from console.demo.probes import probe_round
from console.demo.world import RUNNERS, STAGING_RUNNERS, busyness, ordinary_call

# Before the demo's start: when the fleet began to grow, and when it had its full size.
LAUNCH, GROWN = timedelta(hours=3), timedelta(hours=2)

PILOT_RUNNERS = RUNNERS[:2]
_PILOT_CALLS_A_MINUTE, _CALLS_A_MINUTE = 0.5, 28
_PILOT_SEATS, _SEATS = 2, 60
_STAGING_SHARE = 0.05
_PILOT_PROBE_MINUTES, _PROBE_MINUTES = 12 * 60, 30
_MINUTE = timedelta(minutes=1)


def calls_between(
    start: datetime, end: datetime, started: datetime
) -> Iterator[tuple[datetime, Call]]:
    """In order of time. A minute's calls are the same whenever they are asked for."""
    minute = start.replace(second=0, microsecond=0)
    while minute < end:
        yield from (each for each in _calls_in(minute, started) if start <= each[0] < end)
        minute += _MINUTE


@lru_cache(maxsize=2)
def _calls_in(minute: datetime, started: datetime) -> list[tuple[datetime, Call]]:
    number = int(minute.timestamp()) // 60
    random, grown = Random(number), min((minute - started + LAUNCH) / (LAUNCH - GROWN), 1)
    busy, is_pilot = busyness(minute.hour + minute.minute / 60), grown <= 0
    if is_pilot:
        rate = _PILOT_CALLS_A_MINUTE * busy * (0.6 if minute.weekday() > 4 else 1)
    else:
        # Customers in all time zones keep the nights lively enough to measure.
        rate = _PILOT_CALLS_A_MINUTE + _CALLS_A_MINUTE * grown * (2 + busy) / 3
    calls, time = [], minute
    if number % (_PILOT_PROBE_MINUTES if is_pilot else _PROBE_MINUTES) == 0:
        runners = PILOT_RUNNERS if is_pilot else RUNNERS + STAGING_RUNNERS
        calls += [(time, probe_round(runner)) for runner in runners]
    while (time := time + random.expovariate(rate) * _MINUTE) < minute + _MINUTE:
        if is_pilot:
            call = ordinary_call(random, time, PILOT_RUNNERS, _PILOT_SEATS)
        elif random.random() < _STAGING_SHARE:
            call = ordinary_call(random, time, STAGING_RUNNERS, 2 * _PILOT_SEATS)
        else:
            call = leaky_call(random) or ordinary_call(random, time, RUNNERS, _SEATS)
        calls.append((time, call))
    return calls
