"""CSV that opens rightly in a spreadsheet, and in which text stays text."""

import csv
import io
import string
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import msgspec

# Without it, Excel reads the file in the machine's legacy code page.
BYTE_ORDER_MARK = "\ufeff".encode()

_FORMULA_STARTS = ("=", "+", "-", "@")
# Nearly every cell begins so, and needs no further look.
_PLAIN_STARTS = frozenset(["", *string.ascii_letters, *string.digits])


def csv_rows(rows: Iterable[Sequence[object]]) -> bytes:
    """Every text is quoted, since some locales would otherwise split it at a semicolon."""
    text = io.StringIO()
    cells = (
        [v if type(v) is str and v[:1] in _PLAIN_STARTS else _cell(v) for v in row] for row in rows
    )
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(cells)
    return text.getvalue().encode(errors="replace")


def without_guard(cell: str) -> str:
    """The text of a cell that `csv_rows` wrote."""
    return cell[1:] if cell.startswith("'") and _could_run(cell) else cell


def _cell(value: object) -> object:
    match value:
        case None:
            return None
        case str():
            return f"'{value}" if _could_run(value) else value
        case bool():
            return str(value).lower()
        case datetime():
            return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
        case dict() | list() | tuple():
            return msgspec.json.encode(value).decode() if value else ""
        case _:
            return value


def _could_run(text: str) -> bool:
    """Some spreadsheets trim a cell first, and some take full-width signs for the plain ones."""
    text = text.lstrip("'")  # Guarded too, so that a guard can be told from the text's own mark.
    first = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return first.startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r", "\n"))
