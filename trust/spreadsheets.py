"""CSV that opens rightly in a spreadsheet, and in which text stays text."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import msgspec

# Without it, Excel reads the file in the machine's legacy code page.
BYTE_ORDER_MARK = "\ufeff".encode()

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_rows(rows: Iterable[Sequence[object]]) -> bytes:
    """Every text is quoted, since some locales would otherwise split it at a semicolon."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode(errors="replace")


def _cell(value: object) -> object:
    match value:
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
    first = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return first.startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r", "\n"))
