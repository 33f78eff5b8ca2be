"""Reads a series of `timestamp,value` rows, as exports and spreadsheets write them."""

import csv
import io
import math
import re
from collections.abc import Iterator
from datetime import datetime

from ingest.sources.framing.tables import TOTAL
from ingest.sources.framing.text import as_utf8
from ingest.sources.times import Calendar, NotATime
from trust.errors import Invalid

_DELIMITERS = ",;\t|"
_TIME_HEADINGS = ("timestamp", "time", "datetime", "date")
_MISSING = ("", "na", "n/a", "nan", "null", "none", "#n/a", "-")
_GROUPED = re.compile(r"[0-9]{1,3}(?:([, '\u00a0\u202f])[0-9]{3})(?:\1[0-9]{3})*(?:\.[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[0-9]+(?:[. \u00a0\u202f][0-9]{3})*,[0-9]+(?:[eE][+-]?[0-9]+)?")

Row = tuple[int, list[str]]


def read_series(data: bytes, calendar: Calendar) -> list[tuple[datetime, str, float]]:
    """Time, the time as written, and value, oldest first. Rows with no value are left out."""
    delimiter, time_at, value_at, rows = _table(_decoded(data))
    cells = [
        (line, _cell(row, time_at), _cell(row, value_at))
        for line, row in rows
        if not _is_total(row)
    ]
    calendar.learn(written for _, written, _ in cells)
    # 1,234 could be either, so the whole column decides.
    has_decimal_comma = any(
        _DECIMAL_COMMA.fullmatch(value) and (delimiter == ";" or not _GROUPED.fullmatch(value))
        for _, _, value in cells
    )
    series = []
    for line, written, value in cells:
        try:
            time = calendar.read(written)
        except NotATime as error:
            raise Invalid(f"Line {line}: the timestamp {written[:40]!r} {error}.") from None
        if value.casefold() not in _MISSING:
            series.append((time, written, _number(line, value, has_decimal_comma)))
    if not series:
        raise Invalid("The file holds no rows of `timestamp,value`.")
    return sorted(series, key=lambda point: point[0])


def _decoded(data: bytes) -> str:
    data = b"".join(as_utf8([data])).rstrip(b"\x00\x1a")
    if data.startswith(b"PK\x03\x04") or b"\x00" in data:
        raise Invalid("This is not a text file; save it as CSV in UTF-8.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _table(text: str) -> tuple[str, int, int, list[Row]]:
    """The delimiter, the two columns, and the rows below the heading, if there is one."""
    tables = {delimiter: list(_rows(text, delimiter)) for delimiter in _DELIMITERS}
    for delimiter, rows in tables.items():
        for index, (_, row) in enumerate(rows[:20]):
            names = [cell.casefold() for cell in row]
            times = [names.index(name) for name in _TIME_HEADINGS if name in names]
            filled = [n for n, name in enumerate(names) if name and n not in times]
            if times and ("value" in names or len(filled) == 1):
                value = names.index("value") if "value" in names else filled[0]
                return delimiter, times[0], value, [r for r in rows[index:] if r[1] != row]
    for delimiter, rows in tables.items():
        if rows and len(rows[0][1]) == 2 and re.search("[0-9]{4}|[0-9]/[0-9]", rows[0][1][0]):
            return delimiter, 0, 1, rows
    raise Invalid("The file needs the columns `timestamp` and `value`.")


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not cells[0].startswith("#"):
                yield reader.line_num, cells
    except csv.Error as error:
        raise Invalid(f"Line {reader.line_num}: {error}.") from None


def _is_total(row: list[str]) -> bool:
    return TOTAL.fullmatch(next(filter(None, row))) is not None


def _cell(row: list[str], index: int) -> str:
    return row[index] if index < len(row) else ""


def _number(line: int, text: str, has_decimal_comma: bool) -> float:
    plain = text
    if has_decimal_comma:
        plain = re.sub(r"[. \u00a0\u202f]", "", text).replace(",", ".")
    elif grouped := _GROUPED.fullmatch(text):
        plain = text.replace(grouped[1], "")
    try:
        value = float(plain)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise Invalid(f"Line {line}: the value {text[:40]!r} must be a number, zero or more.")
    return value
