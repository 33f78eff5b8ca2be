"""Two periods side by side, and the metrics, charts and tables that sections make of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from evidence.reviews import periods
from evidence.reviews.format import Chart, Highlight, Metric, Row, Table, Value
from evidence.reviews.frames import Frame
from evidence.reviews.values import fully
from sandwatch.plurals import counted

MAX_ROWS = 15
MAX_LISTED = 100
_LONGEST_CELL = 200
# A change is told at the top if one side is this much larger, and the larger counts this many.
_NOTABLE_RATIO = 1.5
_NOTABLE_COUNT = 10

Measure = Callable[[Frame], Value]


@dataclass(frozen=True)
class Comparison:
    now: Frame
    before: Frame

    def metric(self, key: str, label: str, measure: Measure, path: str = "") -> Metric:
        return Metric(key, label, measure(self.now), measure(self.before), path)

    def chart(self, title: str, measure: Measure, **events: str | Sequence[str]) -> Chart:
        """Bars link to the `events` named, if any are."""
        points = []
        for index, now in enumerate(self._steps[0]):
            start = now.span.start.astimezone(now.zone)
            before = measure(self._steps[1][index]) if index < len(self._steps[1]) else None
            label = f"{start:%b} {start.day}" if self._step >= periods.DAY else f"{start:%a %H:%M}"
            path = now.path("/events", **events) if events else ""
            points.append(Metric(start.isoformat(), label, measure(now), before, path))
        return Chart(title, points)

    @property
    def _step(self) -> timedelta:
        return periods.step_for(self.now.span)

    @cached_property
    def _steps(self) -> list[list[Frame]]:
        return [
            [
                replace(frame, span=span)
                for span in periods.steps(frame.span, self._step, frame.zone)
            ]
            for frame in (self.now, self.before)
        ]


def table(
    key: str,
    title: str,
    columns: Sequence[str],
    rows: Iterable[Row],
    empty: str,
    most: int = MAX_ROWS,
) -> Table:
    """Without the columns that would be blank."""
    listed = list(rows)
    used = [i for i in range(len(columns)) if not listed or any(r.cells[i] for r in listed[:most])]
    kept = [Row([_cut(row.cells[i]) for i in used], row.path) for row in listed[:most]]
    return Table(key, title, [columns[i] for i in used], kept, len(listed) - len(kept), empty)


def to_decide(number: float | None, one: str, several: str, path: str) -> list[Highlight]:
    return [Highlight("decide", f"{counted(int(number), one, several)}.", path)] if number else []


def shifts(*metrics: Metric) -> list[Highlight]:
    """Those that moved a long way, or could be measured before and no longer can."""
    found = []
    for metric in metrics:
        now, before = metric.now, metric.before
        if before is None or before.value is None:
            continue
        if now.value is None:
            found.append(Highlight("decide", f"{metric.label} is now {fully(now)}.", metric.path))
            continue
        low, high = sorted((now.value, before.value))
        # A rate is only as sure as the smaller of its two denominators.
        counts = high * min(now.whole or 1, before.whole or 1)
        if high >= low * _NOTABLE_RATIO and counts >= _NOTABLE_COUNT:
            verb = "rose" if now.value > before.value else "fell"
            text = f"{metric.label} {verb} from {fully(before)} to {fully(now)}."
            found.append(Highlight("changed", text, metric.path))
    return found


def named(value: str) -> str:
    return value or "(not given)"


def _cut(cell: str | Value) -> str | Value:
    too_long = isinstance(cell, str) and len(cell) > _LONGEST_CELL
    return f"{str(cell)[:_LONGEST_CELL]}…" if too_long else cell
