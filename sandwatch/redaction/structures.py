"""Redacts JSON values, in which a string's neighbours say what it is."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from sandwatch.events import MAX_NESTING, Redaction
from sandwatch.redaction.errors import RedactionError
from sandwatch.redaction.rule import Hit, Rank
from sandwatch.redaction.rules.names import classify
from sandwatch.redaction.rules.values import looks_chosen
from sandwatch.redaction.text import TextRedactor, decode, encode

MAX_NAME_BYTES = 256

_MAX_DEPTH = 4 * MAX_NESTING
_NAME_KEYS = ("name", "key", "Name", "Key", "ParameterKey", "OptionName", "header", "variable")
_VALUE_KEYS = frozenset(
    {"value", "Value", "values", "val", "default", "ParameterValue", "stringValue", "string_value"}
)
_PROGRAM_KEYS = ("command", "cmd", "binary", "exe", "executable", "program")
_ARGUMENT_KEYS = frozenset({"args", "argv", "arguments"})
_CARD_KEY = re.compile(r"(?i)card|\b(?:cc|pan)(?:\b|_)")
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
        name = safe_key = self.string(str(key), path, limit=self._limit, unique=True)
        if safe_key in copy:
            safe_key = f"{safe_key}~{len(copy)}"
        item, path = node[key], (*path, safe_key)
        if key in _VALUE_KEYS:
            name = _first_string(node, _NAME_KEYS) or outer_name or name
        elif key in ("data", "stringData") and node.get("kind") == "Secret":
            name = "kind: Secret"
        elif outer_name in ("kind: Secret", "cookies"):
            name = f"{name}.{'cookie' if outer_name == 'cookies' else 'secret'}"
        if key in _ARGUMENT_KEYS and (program := _first_string(node, _PROGRAM_KEYS)):
            if isinstance(item, list | tuple):
                copy[safe_key] = self._items(item, path, name, program)
                return
            if isinstance(item, str):
                known = self._argument_hits([encode(program), self._text.mask(encode(item))])
                copy[safe_key] = self.string(item, path, known=known.get(1, ()), limit=self._limit)
                return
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
        data, found = self._text.redact(data, name, known=known)
        if found:
            field = decode(self._text.cut(encode(".".join(path)), MAX_NAME_BYTES))
            self.found += [replace(finding, field=field) for finding in found]
        if limit is not None and len(data) > limit:
            data = self._text.cut(data, limit, name, digest_suffix(data) if unique else b"")
        return decode(data)

    def _number(self, number: int, path: tuple[str, ...], name: str) -> int | str:
        # One count or timestamp in ten passes a card's checksum, so a number needs a telling name.
        if not (classify(encode(name)) or (number > 10**12 and _CARD_KEY.search(name))):
            return number
        text = self.string(str(number), path, name)
        return number if text == str(number) else text

    def _items(
        self, items: Sequence[Any], path: tuple[str, ...], name: str, program: str = ""
    ) -> list[Any]:
        known: dict[int, list[Hit]] = {}
        names = [name] * len(items)
        if items and isinstance(items[0], str):
            words = [self._text.mask(encode(i)) if isinstance(i, str) else b"0" for i in items]
            line = [encode(program), *(word.translate(_ONE_WORD) or b"~" for word in words)]
            known = self._argument_hits(line)
            if len(items) == 2 and classify(words[0]) and looks_chosen(words[1]):
                names[1] = items[0]
        copy = [
            self.string(item, (*path, str(i)), names[i], known=known[i + 1], limit=self._limit)
            if i + 1 in known and isinstance(item, str)
            else self.value(item, (*path, str(i)), names[i])
            for i, item in enumerate(items)
        ]
        # A word that was cut or redacted changes how the line reads.
        changed = any(isinstance(a, str) and a != b for a, b in zip(items, copy, strict=True))
        return self._items(copy, path, name, program) if changed else copy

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


def _first_string(node: Mapping[Any, Any], keys: Sequence[str]) -> str:
    for key in keys:
        value = node.get(key)
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, str):
            return value
    return ""
