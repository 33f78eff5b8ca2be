"""Wrapped text. Unlike ReportLab's `Paragraph` it reads no markup, so none can be smuggled in."""

import re
from collections.abc import Iterator
from itertools import islice

from reportlab.platypus import Flowable

from evidence.pdf.lettering import Style, draw_line, width_of
from evidence.pdf.runs import printable

_LEADING = 1.4
# Bounded, so that an endless word is measured in pieces.
_WORD = re.compile(r"[^ ]{1,200} *| +")


class Text(Flowable):
    def __init__(self, text: str, style: Style, *, max_lines: int | None = None) -> None:
        super().__init__()
        self.text, self.style, self.max_lines = printable(text), style, max_lines
        self._lines: list[str] = []

    def wrap(self, aW: float, aH: float) -> tuple[float, float]:
        lines = _wrapped(self.text, self.style, aW)
        self._lines = list(islice(lines, self.max_lines))
        if next(lines, None) is not None:
            self._lines[-1] = "… (cut)"
        self.width, self.height = aW, len(self._lines) * self.style.size * _LEADING
        return self.width, self.height

    def split(self, aW: float, aH: float) -> list[Flowable]:
        self.wrap(aW, aH)
        fit = int(aH // (self.style.size * _LEADING))
        if not 2 <= fit < len(self._lines):
            return []
        return [
            Text("\n".join(part), self.style) for part in (self._lines[:fit], self._lines[fit:])
        ]

    def draw(self) -> None:
        x = self.width if self.style.right else 0
        for number, line in enumerate(self._lines):
            y = self.height - self.style.size * (number * _LEADING + 1.05)
            draw_line(self.canv, x, y, line, self.style)


def _wrapped(text: str, style: Style, width: float) -> Iterator[str]:
    width += 0.01  # Widths are summed in another order when a column is sized.
    for paragraph in text.split("\n"):
        line, used = "", 0.0
        for word in _WORD.findall(paragraph):
            for piece in [word] if width_of(word.rstrip(), style) <= width else word:
                if line and used + width_of(piece.rstrip(), style) > width:
                    yield line.rstrip()
                    line, used = "", 0.0
                line, used = line + piece, used + width_of(piece, style)
        yield line.rstrip()
