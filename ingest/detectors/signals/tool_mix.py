"""A sudden shift in which tools are used. Names alone prove little, so it never pages."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from ingest.detectors import mixes, wording
from ingest.detectors.findings import Reading, Series, Span, filter_of
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.detectors.windows import (
    MINUTE,
    WINDOW,
    by_minute,
    floor,
    gaps_between,
    unhandled,
    worst_stretch,
)
from ingest.store.interface import OVERFLOW, EventStore, Group
from trust.scope import EVERYTHING

_BASELINE = timedelta(hours=24)
# The latest windows are left out of the habit, so that a shift cannot become it before it is seen.
_SETTLING = timedelta(minutes=15)
_RELEARN = timedelta(hours=1)
_HABIT = "habit"
_SESSION_SAMPLE = 200


@dataclass
class Learnt:
    time: datetime
    habit: mixes.Habit | None
    # Marking an alert expected changes this, and the habit with it.
    incidents: int


def learn(store: EventStore, context: Context) -> None:
    incidents = context.surroundings.incidents.get(context.key(), ())
    known = context.memory.load([_HABIT], Learnt).get(_HABIT)
    is_fresh = known and known.habit and context.now - known.time < _RELEARN
    if known and is_fresh and known.incidents == len(incidents) and not context.changed_since:
        return
    end = floor(context.now - _SETTLING, WINDOW)
    windows: dict[datetime | None, dict[str, int]] = defaultdict(dict)
    for span in gaps_between(Span(end - _BASELINE, end), incidents):
        for group in _calls(store, span, context, WINDOW):
            windows[group.bucket][group.key[0]] = group.totals.events
    habit = mixes.habit_of(list(windows.values()), context.limits["min_calls"])
    # A long incident, or a quiet day, leaves the last habit standing.
    learnt = Learnt(context.now, habit or (known.habit if known else None), len(incidents))
    context.memory.save({_HABIT: learnt}, until=context.now + 7 * _BASELINE)


def watch(store: EventStore, whole: Span, context: Context) -> Iterator[Reading]:
    key, limits = context.key(), context.limits
    window = unhandled(by_minute(whole), context.surroundings.handled_until.get(key), MINUTE)
    calls = {group.key[0]: group.totals.events for group in _calls(store, window, context)}
    if (count := sum(calls.values())) < limits["min_calls"]:
        return
    known = context.memory.load([_HABIT], Learnt).get(_HABIT)
    if not (known and (habit := known.habit)):
        return
    if not mixes.is_shift(calls, habit, min_shift=limits["min_shift"], factor=limits["factor"]):
        yield Reading(key, calm=True)
        return
    rises = mixes.rises(calls, habit.shares)
    tool = max(rises, key=rises.__getitem__)
    where = filter_of({**_series(context), "tool": tool}, window)
    sessions = {e.session for e in store.page(EVERYTHING, where, limit=_SESSION_SAMPLE).events}
    if tool != OVERFLOW and "" not in sessions and len(sessions) < limits["min_sessions"]:
        return
    # Halfway between its usual share and its share in the window.
    midway = habit.shares.get(tool, 0) + rises[tool] / 2
    excess: dict[datetime, float] = defaultdict(float)
    for group in _calls(store, window, context, MINUTE):
        excess[group.bucket or window.start] += (
            (group.key[0] == tool) - midway
        ) * group.totals.events
    span = worst_stretch(sorted(excess.items()), MINUTE)
    finding = context.finding(
        key=key,
        severity="ticket",
        title=f"{wording.short(tool)} made {calls[tool]:,} of {count:,} calls in 5 minutes "
        f"({calls[tool] / count:.0%}), usually {wording.rate(habit.shares.get(tool, 0))}",
        span=span,
        count=calls[tool],
        series={"type": "tool_call"} if tool == OVERFLOW else {"type": "tool_call", "tool": tool},
        culprit={} if tool == OVERFLOW else {"tool": tool},
        usual=habit.shares.get(tool, 0) * count,
        figures={"shift": sum(rises.values()), "usual_shift": habit.wander},
    )
    # The shift has ended if calls went on after it.
    yield Reading(
        key, finding, calm=span.end <= max(excess) and span.end < context.now - MINUTE / 2
    )


def _series(context: Context) -> Series:
    return {"fleet": context.fleet, "type": "tool_call"}


def _calls(
    store: EventStore, span: Span, context: Context, bucket: timedelta | None = None
) -> list[Group]:
    where = filter_of(_series(context), span)
    groups = store.aggregate(EVERYTHING, where, group_by=["tool"], bucket=bucket)
    return [group for group in groups if group.key[0]]


DETECTOR = Detector(
    name="tool_mix",
    signal="tool_mix",
    label="Tool mix",
    summary="The shares of the tools shift further than they have in the last day.",
    need=Need(("tool_call",), ("tool",)),
    learning=timedelta(hours=1),
    thresholds=[
        Threshold("min_calls", "Fewest calls in five minutes", 50, 20, 1e6),
        Threshold("min_shift", "Least share of calls that moved", 0.35, 0.05, 0.95),
        Threshold("factor", "Times the usual wander", 1.3, 1, 10),
        Threshold("min_sessions", "Fewest sessions that take part", 3, 1, 100),
    ],
    watch=watch,
    learn=learn,
)
