"""Native events as CSV, the way that spreadsheets and our own download write it."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ingest.sources.fields import field_named
from ingest.sources.framing.splitting import starts_json
from ingest.sources.framing.text import lines_of
from ingest.sources.interface import BadRecord, Context, Record, Skipped
from sandwatch.events import MAX_EVENT_BYTES
from trust.errors import Invalid
from trust.spreadsheets import without_guard

_DELIMITERS = ",;\t|"
_MAX_TITLE_LINES = 50
_NO_VALUE = ("NULL", "null", "None", "NaN", "nan", "N/A", "n/a", "#N/A", "\\N")
TOTAL = re.compile(r"(?i)(grand |sub)?totals?\b.{0,40}|sum:?|\(?[0-9,]+ rows?\)?")
# How far ahead a date is looked for that settles the order of day and month.
_LOOKAHEAD_ROWS = 5000
_LOOKAHEAD_BYTES = 4 * 1024 * 1024

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_EVENT_BYTES))

Row = tuple[int, Record | Skipped | BadRecord]


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]


def find_header(head: bytes) -> Header | None:
    """The first line that names the columns `time` and `type`; a title may stand above it."""
    if starts_json(head):
        return None
    for line, raw in enumerate(head.splitlines()[:_MAX_TITLE_LINES], 1):
        for delimiter in _DELIMITERS:
            names = _cells([_decoded(raw).lstrip("# ")], delimiter, strict=False) or []
            names = [name.strip() for name in names]
            if {"time", "type"} <= set(map(field_named, names)) and not starts_json(raw):
                if len(set(filter(None, names))) < len([*filter(None, names)]):
                    raise Invalid(f"Line {line}: two columns have the same name.")
                return Header(line, delimiter, names)
    return None


def rows_in(chunks: Iterable[bytes], header: Header, context: Context) -> Iterator[Row]:
    lines = enumerate(map(_decoded, lines_of(chunks, MAX_EVENT_BYTES)), 1)
    rows = (
        (line, _record(cells, header, context))
        for line, cells in _split(islice(lines, header.line, None), header.delimiter)
    )
    times = [name for name in header.names if field_named(name) == "time"]
    ahead, size = [], 0
    for line, row in islice(rows, _LOOKAHEAD_ROWS):
        ahead.append((line, row))
        if isinstance(row, Record) and (size := size + len(row.raw)) > _LOOKAHEAD_BYTES:
            break
    records = (row for _, row in ahead if isinstance(row, Record))
    context.calendar.learn(record.fields.get(name) for record in records for name in times)
    yield from ahead
    yield from rows


def _decoded(raw: bytes) -> str:
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def _cells(lines: Iterable[str], delimiter: str, *, strict: bool) -> list[str] | None:
    try:
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict))
    except csv.Error:
        return None


def _split(
    lines: Iterator[tuple[int, str]], delimiter: str
) -> Iterator[tuple[int, list[str] | None]]:
    """A quote that is never closed costs its own line, and the lines after it are read again."""
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def row_lines() -> Iterator[str]:
        yield taken[0][1]
        size = 0
        while size <= MAX_EVENT_BYTES and (more := again.popleft() if again else next(lines, None)):
            taken.append(more)
            size += len(more[1])
            yield more[1]

    while first := again.popleft() if again else next(lines, None):
        line, text = first
        if text.startswith("#") and delimiter not in text:
            continue
        taken[:] = [first]
        if (cells := _cells(row_lines(), delimiter, strict=True)) is None:
            again.extendleft(reversed(taken[1:]))
            cells = None if text.count('"') % 2 else _cells([text], delimiter, strict=False)
        if cells is None or any(cell.strip("\x1a\x00 \t\xa0") for cell in cells):
            yield line, cells


def _record(
    cells: list[str] | None, header: Header, context: Context
) -> Record | Skipped | BadRecord:
    if cells is None:
        return BadRecord("The row has a quote that is not closed.")
    trimmed = [cell.strip() for cell in cells]
    if trimmed == header.names:
        return Skipped("The header, repeated.")
    if any(trimmed[len(header.names) :]):
        return BadRecord(
            "The row has more cells than the header; quote those that hold separators."
        )
    # In our own download, each cell is exactly what the event held.
    is_exact = "received_at" in header.names
    fields: dict[str, Any] = {
        name or f"column_{number}": without_guard(cell)
        for number, (name, cell) in enumerate(
            zip(header.names, cells if is_exact else trimmed, strict=False), 1
        )
        if cell and (is_exact or cell not in _NO_VALUE)
    }
    has_type = any(
        field_named(name) == "type" and not TOTAL.fullmatch(fields[name]) for name in fields
    )
    if not has_type and TOTAL.fullmatch(next(filter(None, trimmed))):
        return Skipped("A row of totals.")
    return Record(fields, json.dumps(fields, ensure_ascii=False).encode(), context)
