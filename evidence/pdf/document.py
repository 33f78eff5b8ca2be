"""An A4 document, written from top to bottom. Every argument is plain text: none is markup."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from io import BytesIO

from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, CondPageBreak, Flowable, Frame, PageTemplate

from evidence.pdf.charts import BarChart
from evidence.pdf.fonts import text_font
from evidence.pdf.lettering import INK, MUTED, Style, draw_line
from evidence.pdf.runs import printable
from evidence.pdf.tables import ruled_table
from evidence.pdf.text import Text

_MARGIN = 50
_WIDTH = A4[0] - 2 * _MARGIN


class Document:
    def __init__(self, title: str, *, subtitle: str = "", footer: str = "") -> None:
        self._title, self._footer = title, footer or title
        self._story: list[Flowable] = []
        self._add(title, Style(size=19, bold=True), after=2)
        if subtitle:
            self.paragraph(subtitle, muted=True)

    def heading(self, text: str) -> None:
        self._story.append(CondPageBreak(110))
        self._add(text, Style(size=13, bold=True), before=14, after=4)

    def subheading(self, text: str) -> None:
        self._story.append(CondPageBreak(70))
        self._add(text, Style(bold=True), before=6, after=2)

    def paragraph(self, text: str, *, muted: bool = False) -> None:
        self._add(text, Style(colour=MUTED if muted else INK), after=6)

    def bullets(self, items: Iterable[str]) -> None:
        for item in items:
            self._add(f"•  {item}", Style(), after=4)

    def facts(self, pairs: Iterable[tuple[str, object]]) -> None:
        """Names on the left, values on the right."""
        self.table((), list(pairs))

    def table(
        self,
        columns: Sequence[str],
        rows: Iterable[Sequence[object]],
        *,
        numeric: Collection[int] = (),
        empty: str = "None.",
    ) -> None:
        """`numeric` numbers the columns to set flush right. A cell is cut after 40 lines."""
        if listed := list(rows):
            self._story.append(ruled_table(columns, listed, _WIDTH, numeric))
        else:
            self.paragraph(empty, muted=True)

    def chart(
        self,
        title: str,
        labels: Sequence[str],
        series: Mapping[str, Sequence[float | None]],
        *,
        write: Callable[[float], str] = "{:,.0f}".format,
    ) -> None:
        """Bars: for each series, a value for each label, or None where it was not measured."""
        self._story.append(BarChart(title, labels, series, write))

    def render(self) -> bytes:
        """The same content gives the same bytes."""
        output = BytesIO()
        frame = Frame(_MARGIN, _MARGIN + 6, _WIDTH, A4[1] - 2 * _MARGIN - 6, 0, 0, 0, 0)
        BaseDocTemplate(
            output,
            pagesize=A4,
            pageTemplates=[PageTemplate(frames=[frame], onPage=self._draw_footer)],
            title=printable(self._title),
            author="Sandwatch",
            subject="",
            creator="Sandwatch",
            invariant=True,
            initialFontName=text_font(False).name,
        ).build(list(self._story))
        return output.getvalue()

    def _add(self, text: str, style: Style, *, before: float = 0, after: float = 0) -> None:
        block = Text(text, style)
        block.spaceBefore, block.spaceAfter = before, after
        self._story.append(block)

    def _draw_footer(self, canvas: Canvas, _: BaseDocTemplate) -> None:
        footer = Text(self._footer, Style(size=7.5, colour=MUTED), max_lines=2)
        _width, height = footer.wrapOn(canvas, _WIDTH - 50, _MARGIN)
        footer.drawOn(canvas, _MARGIN, 40 - height)
        page = f"Page {canvas.getPageNumber()}"
        draw_line(canvas, _MARGIN + _WIDTH, 32, page, Style(size=7.5, colour=MUTED, right=True))
