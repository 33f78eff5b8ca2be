"""What charts show. console/static/js/chart.js draws it."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Literal

from console.pages.marks import Mark
from console.pages.selections import TOGGLE_REASONS, Selection
from ingest.detectors.windows import WINDOW
from ingest.store.interface import Totals, total


@dataclass(frozen=True)
class Series:
    # Picks the colour token.
    name: str
    label: str
    url: str
    values: Sequence[float | None]


@dataclass(frozen=True)
class Chart:
    kind: Literal["bars", "bytes", "rate"]
    selection: Selection
    # From the bottom of a bar to its top.
    series: Sequence[Series]
    marks: Sequence[Mark]
    # Written across a chart with nothing to draw.
    blank: str
    # The normal rate, or amount in one bucket.
    usual: float | None = None
    # The same line in the period before.
    previous: Sequence[float | None] = ()

    @property
    def is_drawn(self) -> bool:
        return any(any(series.values) for series in self.series)

    @property
    def json(self) -> str:
        period = self.selection.period
        edges = [period.start, *period.buckets[1:], period.end]
        return json.dumps(
            {
                "kind": self.kind,
                "edges": [edge.timestamp() for edge in edges],
                "step": period.step.total_seconds(),
                "series": [asdict(series) for series in self.series],
                "marks": [asdict(mark) | {"time": mark.time.timestamp()} for mark in self.marks],
                "url": self.selection.url,
                "blank": self.blank,
                "usual": self.usual,
                "previous": self.previous,
            },
            separators=(",", ":"),
        )


class History:
    """A selection over time, read once for its totals and all its charts."""

    def __init__(self, selection: Selection, marks: Sequence[Mark] = ()) -> None:
        self._selection, self._marks = selection, marks
        groups = selection.over_time("reason")
        self.totals = total(groups)
        stopped: dict[datetime | None, Totals] = defaultdict(Totals)
        rest: dict[datetime | None, Totals] = defaultdict(Totals)
        for group in groups:
            (stopped if group.key[0] in TOGGLE_REASONS else rest)[group.bucket] += group.totals
        self._stopped = [stopped[bucket] for bucket in selection.period.buckets]
        self._rest = [rest[bucket] for bucket in selection.period.buckets]
        self._all = [a + b for a, b in zip(self._stopped, self._rest, strict=True)]

    def decisions(self) -> Chart:
        """Denials by a toggle stand apart: they are containment at work, not more trouble."""
        selection = self._selection
        denied = _series("denied", "Denied", selection.denied, self._all, _denied)
        allowed = _series("allowed", "Allowed", selection.allowed, self._all, lambda t: t.allowed)
        series = [denied, allowed]
        if any(totals.denied for totals in self._stopped):
            by_policy = selection.denied.without_toggle_denials()
            by_toggle = selection.denied.having(reason=TOGGLE_REASONS)
            series[:1] = [
                _series("denied", "Denied by policy", by_policy, self._rest, _denied),
                _series("stopped", "Denied by a toggle", by_toggle, self._stopped, _denied),
            ]
        return Chart("bars", selection, series, self._marks, "Nothing was decided in this period")

    def events(self, baseline: float | None = None) -> Chart:
        """`baseline` is the usual number in five minutes."""
        rest = self._selection.having(decision="")
        other = _series("other", "No decision", rest, self._all, lambda t: t.events - t.decided)
        series = [each for each in (*self.decisions().series, other) if any(each.values)]
        usual = self._per_bucket(baseline)
        return Chart("bars", self._selection, series or [other], self._marks, "No events", usual)

    def bytes_chart(self, baseline: float | None = None) -> Chart:
        """`baseline` is the usual number of bytes sent in five minutes."""
        sent = _series("rate", "Sent", self._selection, self._all, lambda t: t.bytes_out)
        blank = "No event reports bytes sent"
        return Chart(
            "bytes", self._selection, [sent], self._marks, blank, self._per_bucket(baseline)
        )

    @cached_property
    def base(self) -> "History":
        base = self._selection.base
        return self if base == self._selection else History(base)

    @property
    def rate(self) -> float | None:
        return _against(self.totals, self.base.totals).deny_rate

    def deny_rate(self) -> Chart:
        return self._rate(self._selection, list(map(_against, self._all, self.base._all)), None)

    def deny_rate_against(self, before: "History") -> Chart:
        chart = self.deny_rate()
        # Periods that do not start on a bucket's edge may differ by one bucket.
        rates = [*before.deny_rate().series[0].values, None][: len(self._all)]
        return replace(chart, previous=rates) if before.base.totals.decided else chart

    def deny_rate_without_toggles(self, usual: float | None) -> Chart:
        """The rate as the detector sees it."""
        return self._rate(self._selection.without_toggle_denials(), self._rest, usual)

    def _per_bucket(self, baseline: float | None) -> float | None:
        return None if baseline is None else baseline * (self._selection.period.step / WINDOW)

    def _rate(self, selection: Selection, buckets: list[Totals], usual: float | None) -> Chart:
        rate = _series("rate", "Deny rate", selection.denied, buckets, lambda t: t.deny_rate)
        blank = "Not measured: nothing was decided"
        return Chart("rate", selection.denied, [rate], self._marks, blank, usual)


def _series(
    name: str,
    label: str,
    selection: Selection,
    buckets: Sequence[Totals],
    measure: Callable[[Totals], float | None],
) -> Series:
    return Series(name, label, selection.url, [measure(totals) for totals in buckets])


def _against(part: Totals, base: Totals) -> Totals:
    return Totals(allowed=base.decided - part.denied, denied=part.denied)


def _denied(totals: Totals) -> int:
    return totals.denied
