"""How far one mix of tools is from another, and how far is too far."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# With fewer busy windows than this, the mix is taken to wander at least so far.
_MIN_WINDOWS = 72
_UNKNOWN_WANDER = 0.45
# In windows' worth of calls: with fewer, not even the shares are known.
_MIN_HISTORY = 4
_MOST_TOOLS = 200

Calls = Mapping[str, int]


@dataclass
class Habit:
    shares: dict[str, float]
    # The distance of the second-oddest ordinary window. Calls come in sessions, not one by one,
    # so no formula for chance fits; real windows, made of whole sessions, are the measure.
    wander: float


def habit_of(windows: Sequence[Calls], min_calls: float) -> Habit | None:
    every = sum(map(Counter, windows), Counter[str]())
    if every.total() < _MIN_HISTORY * min_calls:
        return None
    shares = {tool: count / every.total() for tool, count in every.most_common(_MOST_TOOLS)}
    seen = sorted(distance(calls, shares) for calls in windows if sum(calls.values()) >= min_calls)
    wander = seen[-2] if len(seen) > 1 else 0
    return Habit(shares, wander if len(seen) >= _MIN_WINDOWS else max(wander, _UNKNOWN_WANDER))


def distance(calls: Calls, shares: Mapping[str, float]) -> float:
    """The share of calls that would have to move to another tool to make the two alike."""
    return sum(rises(calls, shares).values())


def rises(calls: Calls, shares: Mapping[str, float]) -> dict[str, float]:
    count = sum(calls.values())
    return {tool: max(n / count - shares.get(tool, 0), 0) for tool, n in calls.items()}


def is_shift(calls: Calls, habit: Habit, *, min_shift: float, factor: float) -> bool:
    return distance(calls, habit.shares) > max(min_shift, factor * habit.wander)
