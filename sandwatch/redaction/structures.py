"""Redacts JSON values, in which a string's neighbours say what it is."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from sandwatch.events import MAX_NESTING, Redaction
from sandwatch.redaction.errors import OverBudgetError, RedactionError
from sandwatch.redaction.markers import cut_at
from sandwatch.redaction.neighbours import (
    ARGUMENT_KEYS,
    CARD_KEY,
    column_names,
    program_of,
    value_name,
)
from sandwatch.redaction.rule import Hit, Rank
from sandwatch.redaction.rules.names import MAX_NAME_LENGTH, classify
from sandwatch.redaction.rules.values import looks_chosen
from sandwatch.redaction.text import MAX_ROUNDS, TextRedactor, decode, encode

MAX_NAME_BYTES = 256

_MAX_DEPTH = 4 * MAX_NESTING
_LOGIN_KEYS = ("auth", "basic_auth", "http_auth", "login", "credentials")
_VARIABLE = re.compile(rb"\w+=")
# Within one argument these separate nothing, so the joined command line must not show them.
_ONE_WORD = bytes.maketrans(b" \t\r\n\"'`;&|<>()\\", b"~" * 15)


def digest_suffix(data: bytes) -> bytes:
    """What keeps a name unique once part of it is gone."""
    return b"~" + hashlib.sha256(data).hexdigest()[:24].encode()


class Walk:
    """One pass over a value. It builds a redacted copy and gathers the findings."""

    def __init__(self, text: TextRedactor, limit: int | None = None) -> None:
        self.found: list[Redaction] = []
        self._text = text
        self._limit = limit

    def value(self, node: Any, path: tuple[str, ...], name: str = "") -> Any:
        if isinstance(node, str):
            return self.string(node, path, name, limit=self._limit)
        if node is None or isinstance(node, bool | float):
            return node
        if isinstance(node, int):
            return self._number(node, path, name)
        if len(path) > _MAX_DEPTH:
            raise RedactionError("the value is nested too deeply")
        if isinstance(node, Mapping):
            copy: dict[str, Any] = {}
            for key in node:
                self.member(node, key, copy, path, name)
            return copy
        if isinstance(node, list | tuple | set | frozenset):
            return self._items(list(node), path, name)
        as_text = node.decode(errors="replace") if isinstance(node, bytes | bytearray) else node
        return self.value(str(as_text), path, name)

    def member(
        self,
        node: Mapping[Any, Any],
        key: Any,
        copy: dict[str, Any],
        path: tuple[str, ...],
        outer_name: str = "",
    ) -> None:
        """Put the redacted form of one key of `node`, and of its value, into `copy`."""
        safe_key = self.string(str(key), path, limit=self._limit, unique=True)
        name = value_name(node, safe_key[-MAX_NAME_LENGTH:], outer_name)
        if safe_key in copy:
            safe_key = f"{safe_key}~{len(copy)}"
        item, path = node[key], (*path, safe_key)
        program = program_of(node) if key in ARGUMENT_KEYS else ""
        if program and isinstance(item, list | tuple):
            copy[safe_key] = self._items(item, path, name, program)
        elif program and isinstance(item, str):
            known = self._argument_hits([encode(program), self._text.mask(encode(item))])
            copy[safe_key] = self.string(item, path, known=known.get(1, ()), limit=self._limit)
        elif isinstance(item, list) and (columns := column_names(node, key)):
            copy[safe_key] = self._items(self._cells(item, path, columns), path, name)
        else:
            copy[safe_key] = self.value(item, path, name)

    def string(
        self,
        text: str,
        path: tuple[str, ...],
        name: str = "",
        *,
        known: Sequence[Hit] = (),
        limit: int | None = None,
        unique: bool = False,
    ) -> str:
        data = encode(text)
        fits = limit is None or len(data) <= limit
        named = name and classify(encode(name))
        if fits and not known and not named and self._text.scanner.is_quiet(data):
            return text
        found: list[Redaction] = []
        try:
            data = self._text.redact(data, found, name, known=known)
        finally:
            if found:
                field = self._field(path)
                self.found += [replace(finding, field=field) for finding in found]
        if limit is not None and len(data) > limit:
            data = self._text.cut(data, limit, name, digest_suffix(data) if unique else b"")
        return decode(data)

    def _field(self, path: tuple[str, ...]) -> str:
        """Keys that are harmless apart may not be when joined."""
        field = cut_at(encode(".".join(key[:MAX_NAME_BYTES] for key in path)), MAX_NAME_BYTES)
        if self._text.scanner.is_quiet(field):
            return decode(field)
        try:
            return decode(self._text.cut(field, MAX_NAME_BYTES))
        except OverBudgetError:
            return path[0]

    def _number(self, number: int, path: tuple[str, ...], name: str) -> int | str:
        # One count or timestamp in ten passes a card's checksum, so a number needs a telling name.
        if not (classify(encode(name)) or (number > 10**12 and CARD_KEY.search(name))):
            return number
        text = self.string(str(number), path, name)
        return number if text == str(number) else text

    def _cells(self, rows: list[Any], path: tuple[str, ...], columns: list[str]) -> list[Any]:
        """Redact the cells that their headings give away."""
        rows = [row.copy() if isinstance(row, list) else row for row in rows]
        telling = [(j, name) for j, name in enumerate(columns) if classify(encode(name))]
        for i, row in enumerate(rows):
            for j, name in telling if isinstance(row, list) and len(row) == len(columns) else ():
                if isinstance(row[j], str | int):
                    row[j] = self.value(row[j], (*path, str(i), str(j)), name)
        return rows

    def _items(
        self, items: Sequence[Any], path: tuple[str, ...], name: str, program: str = ""
    ) -> list[Any]:
        copy = [
            item if isinstance(item, str) else self.value(item, (*path, str(i)), name)
            for i, item in enumerate(items)
        ]
        settled: set[tuple[str, str]] = set()
        # A word that was cut or redacted changes how the line reads.
        for _ in range(MAX_ROUNDS):
            before, copy = copy, self._words(copy, path, name, program, settled)
            if copy == before:
                return copy
        raise RedactionError("the list kept giving new findings")

    def _words(
        self,
        items: list[Any],
        path: tuple[str, ...],
        name: str,
        program: str,
        settled: set[tuple[str, str]],
    ) -> list[Any]:
        """Redact the strings of a list, which may be a command line, or a name and its value.

        `settled` holds the names and words that, read alone, have nothing more to give.
        """
        known: dict[int, list[Hit]] = {}
        names = [name] * len(items)
        if items and isinstance(items[0], str):
            words = [self._text.mask(encode(i)) if isinstance(i, str) else b"0" for i in items]
            if program or not all(map(_VARIABLE.match, words)):
                line = [encode(program), *(word.translate(_ONE_WORD) or b"~" for word in words)]
                known = self._argument_hits(line)
            if len(items) == 2 and classify(words[0]) and looks_chosen(words[1]):
                names[1] = items[0][-MAX_NAME_LENGTH:]
            elif len(items) == 2 and name in _LOGIN_KEYS and looks_chosen(words[1]):
                names[1] = f"{name}.password"
        copy = items.copy()
        for i, item in enumerate(items):
            hits = known.get(i + 1, ())
            if isinstance(item, str) and (hits or (names[i], item) not in settled):
                place = (*path, str(i))
                copy[i] = self.string(item, place, names[i], known=hits, limit=self._limit)
                settled.add((names[i], copy[i]))
        return copy

    def _argument_hits(self, words: list[bytes]) -> dict[int, list[Hit]]:
        """Read `words` as a command line, and return the hits within each by its index."""
        hits: dict[int, list[Hit]] = {}
        starts = list(accumulate((len(word) + 1 for word in words), initial=0))
        for hit in self._text.scanner.scan(b" ".join(words), depth=0):
            index = bisect_right(starts, hit.start) - 1
            start, end = hit.start - starts[index], hit.end - starts[index]
            if hit.rank == Rank.ARGUMENT and end <= len(words[index]):
                hits.setdefault(index, []).append(hit._replace(start=start, end=end))
        return hits
