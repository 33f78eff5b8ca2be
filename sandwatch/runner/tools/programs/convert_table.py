"""Converts a table between CSV and a JSON list of objects."""

import codecs
import csv
import io
import json
import sys
from pathlib import Path


def text_of(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:  # As a spreadsheet saves it on Windows.
        return data.decode("cp1252")


def to_json(text: str) -> str:
    text = text.lstrip("\r\n")
    if text.startswith("sep="):  # Excel's hint.
        text = text.partition("\n")[2]
    csv.field_size_limit(len(text) + 1)
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    filled = (cells for cells in reader if "".join(cells).strip())
    names = [name.strip() for name in next(filled, [])]
    if not names:
        raise ValueError("it is empty")
    if len(set(names)) < len(names):
        raise ValueError("the first row must give each column a name of its own")
    rows = []
    for cells in filled:
        if len(cells) != len(names):
            raise ValueError(f"line {reader.line_num} has {len(cells)} cells, not {len(names)}")
        # A separator at each line's end makes a column with no name and nothing in it.
        rows.append({name: cells[at] for at, name in enumerate(names) if name or cells[at]})
    return json.dumps(rows, ensure_ascii=False, indent=1)


def to_csv(text: str) -> str:
    rows = json.loads(text)
    if not (isinstance(rows, list) and all(isinstance(row, dict) for row in rows)):
        raise ValueError("the JSON is not a list of objects")
    table = io.StringIO()
    names = list({name: None for row in rows for name in row})
    writer = csv.writer(table)
    writer.writerow(map(cell, names))
    writer.writerows([cell(row.get(name)) for name in names] for row in rows)
    return table.getvalue()


def cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    # A spreadsheet would run it as a formula.
    return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


if __name__ == "__main__":
    arguments = json.load(sys.stdin.buffer)
    convert = to_json if arguments["to"] == "json" else to_csv
    try:
        converted = convert(text_of(Path(arguments["input"]).read_bytes())).encode()
    except (ValueError, csv.Error) as error:
        sys.exit(f"The table cannot be read: {error}")
    Path("out", f"table.{arguments['to']}").write_bytes(converted)
