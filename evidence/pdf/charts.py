"""A bar chart of one or more series. A value that was not measured is a dash, never a zero."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import ceil

from reportlab.lib.colors import HexColor
from reportlab.platypus import Flowable

from evidence.pdf.lettering import ACCENT, MUTED, RULE, Style, draw_line, width_of
from evidence.pdf.runs import printable

_COLOURS = (ACCENT, HexColor("#c6cad9"), HexColor("#e5545d"))
_SMALL = Style(size=7, colour=MUTED)
_LEFT, _BOTTOM, _PLOT = 40, 14, 64


class BarChart(Flowable):
    def __init__(
        self,
        title: str,
        labels: Sequence[str],
        series: Mapping[str, Sequence[float | None]],
        write: Callable[[float], str],
    ) -> None:
        super().__init__()
        self._title, self._series, self._write = printable(title), series, write
        self._labels = [printable(label) for label in labels]
        self.spaceAfter = 10

    def wrap(self, aW: float, aH: float) -> tuple[float, float]:
        self.width, self.height = aW, _BOTTOM + _PLOT + 22
        return self.width, self.height

    def draw(self) -> None:
        self._draw_legend()
        top = max((value or 0 for values in self._series.values() for value in values), default=0)
        self.canv.setStrokeColor(RULE)
        self.canv.setLineWidth(0.4)
        for y, value in [(_BOTTOM, 0.0), *([(_BOTTOM + _PLOT, top)] if top else [])]:
            self.canv.line(_LEFT, y, self.width, y)
            draw_line(self.canv, _LEFT - 4, y - 2, self._write(value), replace(_SMALL, right=True))
        if not self._labels:
            return
        slot = (self.width - _LEFT) / len(self._labels)
        bar = min(slot * 0.8 / max(len(self._series), 1), 18)
        every = ceil((max(width_of(label, _SMALL) for label in self._labels) + 6) / slot)
        for index, label in enumerate(self._labels):
            middle = _LEFT + slot * (index + 0.5)
            if index % every == 0:
                draw_line(self.canv, middle - width_of(label, _SMALL) / 2, 3, label, _SMALL)
            for number, values in enumerate(self._series.values()):
                x = middle + bar * (number - len(self._series) / 2)
                height = values[index] if index < len(values) else None
                if height is None:
                    draw_line(self.canv, x + bar / 2 - 1.5, _BOTTOM + 2, "-", _SMALL)
                elif height:
                    self._box(number, x, _BOTTOM, bar * 0.9, max(_PLOT * height / top, 0.5))

    def _draw_legend(self) -> None:
        y, x = self.height - 10, self.width
        draw_line(self.canv, 0, y, self._title, Style(size=8.5, bold=True))
        if any(None in values for values in self._series.values()):
            draw_line(self.canv, x, y, "- not measured", replace(_SMALL, right=True))
            x -= 60
        for number, name in reversed(list(enumerate(map(printable, self._series)))):
            x -= width_of(name, _SMALL)
            draw_line(self.canv, x, y, name, _SMALL)
            self._box(number, x - 9, y, 6, 6)
            x -= 18

    def _box(self, series: int, x: float, y: float, width: float, height: float) -> None:
        self.canv.setFillColor(_COLOURS[series % len(_COLOURS)])
        self.canv.rect(x, y, width, height, stroke=0, fill=1)
