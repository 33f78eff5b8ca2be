"""Tables whose columns share the page's width by what they hold."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from reportlab.platypus import Table, TableStyle

from evidence.pdf.lettering import MUTED, RULE, Style, width_of
from evidence.pdf.text import Text

_BODY = Style(size=8.5)
_HEAD = Style(size=8, bold=True, colour=MUTED)
_GAP = 10
# A row must fit on one page.
_MAX_LINES = 40


def ruled_table(
    columns: Sequence[str], rows: Sequence[Sequence[object]], width: float, numeric: Collection[int]
) -> Table:
    """With no heading row if `columns` is empty."""
    styled = [*([(columns, _HEAD)] if columns else []), *((row, _BODY) for row in rows)]
    cells = [
        [
            Text(str(value), replace(style, right=index in numeric), max_lines=_MAX_LINES)
            for index, value in enumerate(row)
        ]
        for row, style in styled
    ]
    wanted = [max(map(_unwrapped, column)) + _GAP for column in zip(*cells, strict=True)]
    style = TableStyle(
        [
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            ("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE),
            ("LEFTPADDING", (0, 0), (-1, -1), 0),
            ("RIGHTPADDING", (0, 0), (-1, -1), _GAP),
        ]
    )
    widths = _shared(width, wanted)
    return Table(cells, widths, style=style, repeatRows=bool(columns), spaceAfter=10)


def _unwrapped(cell: Text) -> float:
    return max(width_of(line, cell.style) for line in cell.text[:200].split("\n"))


def _shared(width: float, wanted: Sequence[float]) -> list[float]:
    """Narrow columns get what they want, and the wide ones equal shares of the rest."""
    if sum(wanted) <= width:
        return [each + (width - sum(wanted)) / len(wanted) for each in wanted]
    widths = [0.0] * len(wanted)
    for done, index in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[index] = min(wanted[index], (width - sum(widths)) / (len(wanted) - done))
    return widths
