"""RE2 patterns over bytes. They take linear time, and charge it to the budget.

They call the binding under `re2`, whose `re`-like layer costs more than a short match does.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import re2

from sandwatch.redaction.budget import spend

_ANCHOR = re2._re2.RE2.Anchor
_ANYWHERE, _AT_START = _ANCHOR.UNANCHORED, _ANCHOR.ANCHOR_START
_CALL_COST = 3
_BYTE_COST = 0.003
# To report groups, RE2 goes over the match again with a much slower engine.
_GROUPED_BYTE_COST = 0.08


class Match:
    __slots__ = ("_data", "_spans")

    def __init__(self, data: bytes, spans: list[tuple[int, int]]) -> None:
        self._data = data
        self._spans = spans

    def span(self, group: int = 0) -> tuple[int, int]:
        """(-1, -1) for a group that took no part."""
        return self._spans[group]

    def start(self, group: int = 0) -> int:
        return self._spans[group][0]

    def end(self, group: int = 0) -> int:
        return self._spans[group][1]

    def group(self, group: int = 0) -> bytes:
        start, end = self._spans[group]
        return self._data[start:end]


class Pattern:
    def __init__(self, pattern: str) -> None:
        compiled = re2.compile(pattern.encode(), byte_options())
        self.groupindex: dict[bytes, int] = compiled.groupindex
        self._match = compiled._regexp.Match
        self._matched_byte_cost = _GROUPED_BYTE_COST if compiled.groups else _BYTE_COST

    def search(self, data: bytes, start: int = 0, end: int | None = None) -> Match | None:
        return self._run(_ANYWHERE, data, start, end)

    def match(self, data: bytes, start: int = 0, end: int | None = None) -> Match | None:
        return self._run(_AT_START, data, start, end)

    def finditer(self, data: bytes, start: int = 0, end: int | None = None) -> Iterator[Match]:
        while match := self._run(_ANYWHERE, data, start, end):
            yield match
            start = max(match.end(), match.start() + 1)

    def _run(self, anchor: Any, data: bytes, start: int, end: int | None) -> Match | None:
        if end is None or end > len(data):
            end = len(data)
        if start > end:
            return None
        spans = self._match(anchor, data, start, end)
        left, right = spans[0]
        read = (end if left < 0 else right) - start
        spend(_CALL_COST + read * _BYTE_COST + (right - left) * self._matched_byte_cost)
        return None if left < 0 else Match(data, spans)


@cache
def linear(pattern: str) -> Pattern:
    """Compile on first use: most processes never need most patterns."""
    return Pattern(pattern)


def pattern_set(patterns: Sequence[str]) -> Callable[[bytes], list[int]]:
    """Return a function that lists, by index, the patterns that occur in a text."""
    compiled = re2.Set.SearchSet(byte_options())
    for pattern in patterns:
        compiled.Add(pattern.encode())
    compiled.Compile()
    match: Callable[[bytes], list[int]] = compiled._set.Match
    return match


def byte_options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.log_errors = False
    options.max_mem = 32 << 20
    return options
