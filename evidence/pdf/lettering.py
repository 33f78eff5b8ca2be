"""Measuring and drawing one line of `printable` text.

ReportLab neither falls back between fonts nor embeds the CJK font's outlines. So HarfBuzz shapes
such runs, they are drawn as paths, and their text goes along unseen, to be searched and copied.
"""

from dataclasses import dataclass
from typing import Any, Final

import uharfbuzz
from reportlab.lib.colors import Color, HexColor
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from evidence.pdf.fonts import text_font
from evidence.pdf.runs import Run, runs_of

INK = HexColor("#18191d")
MUTED = HexColor("#60636e")
RULE = HexColor("#d4d5db")
ACCENT = HexColor("#5b60e0")
_INVISIBLE: Final = 3
_NON_ZERO_WINDING: Final = 1


@dataclass(frozen=True)
class Style:
    size: float = 9.5
    bold: bool = False
    colour: Color = INK
    right: bool = False


def width_of(line: str, style: Style) -> float:
    return sum(_width(run, style.size) for run in runs_of(line, style.bold))


def draw_line(canvas: Canvas, x: float, y: float, line: str, style: Style) -> None:
    """From `x`, or up to it if the style is `right`."""
    x -= width_of(line, style) if style.right else 0
    canvas.setFillColor(style.colour)
    for run in runs_of(line, style.bold):
        if run.shaped:
            _draw_shaped(canvas, x, y, run, style.size)
        else:
            canvas.setFont(run.font.name, style.size)
            canvas.drawString(x, y, run.text)
        x += _width(run, style.size)


def _width(run: Run, size: float) -> float:
    if not run.shaped:
        return stringWidth(run.text, run.font.name, size)
    advance = sum(place.x_advance for place in _shape(run).glyph_positions)
    return float(advance * size / run.font.shaper.face.upem)


def _shape(run: Run) -> Any:
    glyphs = uharfbuzz.Buffer()
    glyphs.add_str(run.text)
    glyphs.direction = "rtl" if run.right_to_left else "ltr"
    glyphs.guess_segment_properties()
    uharfbuzz.shape(run.font.shaper, glyphs)
    return glyphs


def _draw_shaped(canvas: Canvas, x: float, y: float, run: Run, size: float) -> None:
    scale = size / run.font.shaper.face.upem
    glyphs, left = _shape(run), x
    for glyph, place in zip(glyphs.glyph_infos, glyphs.glyph_positions, strict=True):
        pen = _Pen(canvas)
        run.font.shaper.draw_glyph_with_pen(glyph.codepoint, pen)
        if pen.at is not None:
            canvas.saveState()
            canvas.transform(
                scale, 0, 0, scale, x + place.x_offset * scale, y + place.y_offset * scale
            )
            canvas.drawPath(pen.path, stroke=0, fill=1, fillMode=_NON_ZERO_WINDING)
            canvas.restoreState()
        x += place.x_advance * scale
    # Readers take the letters of a span as drawn, from left to right.
    drawn = run.text[::-1] if run.right_to_left else run.text
    font = text_font(False).name
    canvas.saveState()
    canvas.addLiteral(f"/Span <</ActualText <FEFF{drawn.encode('utf-16-be').hex()}>>> BDC")
    stand_in = canvas.beginText(left, y)
    stand_in.setFont(font, size)
    stand_in.setTextRenderMode(_INVISIBLE)
    stand_in.setHorizScale(100 * max(x - left, 0.1) / stringWidth("x", font, size))
    stand_in.textOut("x")
    canvas.drawText(stand_in)
    canvas.addLiteral("EMC")
    canvas.restoreState()


class _Pen:
    """Takes a glyph's outline from HarfBuzz, which calls these methods by name."""

    def __init__(self, canvas: Canvas) -> None:
        self.path = canvas.beginPath()
        self.at: tuple[float, float] | None = None

    def moveTo(self, to: tuple[float, float]) -> None:
        self.path.moveTo(*to)
        self.at = to

    def lineTo(self, to: tuple[float, float]) -> None:
        self.path.lineTo(*to)
        self.at = to

    def curveTo(self, *points: tuple[float, float]) -> None:
        self.path.curveTo(*points[0], *points[1], *points[2])
        self.at = points[2]

    def qCurveTo(self, control: tuple[float, float], to: tuple[float, float]) -> None:
        # PDF has only cubic curves.
        first, second = (
            ((x + 2 * control[0]) / 3, (y + 2 * control[1]) / 3) for x, y in (self.at or to, to)
        )
        self.curveTo(first, second, to)

    def closePath(self) -> None:
        self.path.close()
