"""Columns whose heading is the name of a secret: CSV, query results and SQL inserts."""

import re
from collections.abc import Iterator

from sandwatch.redaction.budget import spend
from sandwatch.redaction.patterns import linear
from sandwatch.redaction.rule import Family, Hit, Rank, Rule
from sandwatch.redaction.rules.names import Name, classify
from sandwatch.redaction.rules.values import Setting, is_credential

_TELLING = r"(?i:password|passwd|secret|token|[_ ]key|apikey)"
_HEADING_END = rf"""{_TELLING}"? *(?:[,;|\t][\w ",;|\t.-]*)?\r?\n"""
_HEADING = rf"""(?m:^)[\w ",;|\t.-]*{_HEADING_END}"""
_CELLS = {
    delimiter: re.compile(
        rb'(?:^|(?<=[%s])) *+(?:"((?:[^"]|"")*+)"|([^%s]*+))' % (2 * (delimiter,))
    )
    for delimiter in (b"|", b"\t", b",", b";")
}
_RULER = re.compile(rb"[ |+:=-]+\r?\n")
_INSERT = r"(?i)INSERT INTO +[^\s(]+ *\(([^()]*)\)\s*VALUES\s*"
_SQL_ITEM = re.compile(rb"""\s*+(?:'((?:[^'\\]|\\.|'')*+)'|(?:[^,()']|\([^()]*+\))*+)\s*+([,)])""")
_SQL_ROW = re.compile(rb"\s*+,?\s*+\(")


def _secret_columns(headings: list[bytes]) -> dict[int, tuple[Name, bytes]]:
    spend(3 * len(headings))
    headings = [heading.strip(b' \t\r\n"`') for heading in headings]
    return {
        index: (meaning, heading)
        for index, heading in enumerate(headings)
        if heading.count(b" ") < 3 and (meaning := classify(heading))
    }


def _delimited(data: bytes) -> Iterator[Hit]:
    position = 0
    while heading := linear(_HEADING).search(data, position):
        line, position = heading.group(), heading.end()
        delimiter = next((delimiter for delimiter in _CELLS if delimiter in line), None)
        # A list of parameters has spaces after its commas, or is indented.
        if delimiter is None or (delimiter != b"|" and (line[0] in b" \t" or b", " in line)):
            continue
        headings = line.split(delimiter)
        columns = _secret_columns(headings)
        while columns and position < len(data):
            if ruler := _RULER.match(data, position):
                position = ruler.end()
                continue
            end = data.find(b"\n", position) + 1 or len(data)
            cells = list(_CELLS[delimiter].finditer(data[position:end].rstrip(b"\r\n")))
            spend(3 + len(cells) + len(columns))
            if len(cells) != len(headings):
                break
            for index, (meaning, name) in columns.items():
                group = cells[index].lastindex or 0
                value, start = cells[index][group].rstrip(), position + cells[index].start(group)
                if b" " not in value and is_credential(meaning, value, Setting.CONFIG):
                    yield Hit(start, start + len(value), meaning.kind, Rank.NAME, name)
            position = end


def _inserted(data: bytes) -> Iterator[Hit]:
    position = 0
    while insert := linear(_INSERT).search(data, position):
        columns, position = _secret_columns(insert.group(1).split(b",")), insert.end()
        while columns and (row := _SQL_ROW.match(data, position)):
            index, position = 0, row.end()
            while item := _SQL_ITEM.match(data, position):
                spend(1)
                position = item.end()
                if index in columns and item[1]:
                    meaning, name = columns[index]
                    if is_credential(meaning, item[1], Setting.LITERAL):
                        yield Hit(*item.span(1), meaning.kind, Rank.NAME, name)
                if item[2] == b")":
                    break
                index += 1


RULES = (Rule(_HEADING_END, _delimited, Family.NAMES), Rule("(?i:INSERT INTO)", _inserted))
