"""Tells from one reading of a text which rules are worth running on it, and which decodings."""

from collections.abc import Iterable, Sequence
from typing import Any

import re2

from sandwatch.redaction.encodings import ENCODED_TEXT, ESCAPE, Unescaped, Unwrapped
from sandwatch.redaction.errors import RedactionError
from sandwatch.redaction.rule import Hit, Rank, Rule, byte_options

DECODING_DEPTH = 2

# RE2 reports running out of memory as no match. Each set opens with a pattern that always
# matches, which gives that away.
_ALWAYS = "^"
_NOTHING_ELSE = [0]
# Next comes the pattern for an encoding, and then the rules.
_ENCODING = 1


class Scanner:
    def __init__(self, rules: Sequence[Rule], kinds: Iterable[str]) -> None:
        self.kinds = frozenset(kinds)
        # In one automaton, the states of the triggers that loop would multiply all the others'.
        bounded = [rule for rule in rules if not rule.loops]
        looping = [rule for rule in rules if rule.loops]
        self._bounded = _compile([ESCAPE, *(rule.trigger for rule in bounded)])
        self._looping = _compile([ENCODED_TEXT, *(rule.trigger for rule in looping)])
        self._bounded_rules = dict(enumerate(bounded, _ENCODING + 1))
        self._looping_rules = dict(enumerate(looping, _ENCODING + 1))

    def is_quiet(self, data: bytes) -> bool:
        """Whether no rule has any reason to look at `data`."""
        return bool(self._bounded.Match(data) == _NOTHING_ELSE == self._looping.Match(data))

    def scan(self, data: bytes, depth: int = DECODING_DEPTH) -> list[Hit]:
        """Return every rule's hits, which may overlap. Those found by decoding come first."""
        bounded, looping = self._bounded.Match(data), self._looping.Match(data)
        if not (bounded and looping):
            raise RedactionError("the pattern set ran out of memory")
        hits: list[Hit] = []
        if depth and _ENCODING in bounded:
            hits += self._scan_view(Unescaped(data), depth, 0)
        if depth and _ENCODING in looping:
            hits += self._scan_view(Unwrapped(data), depth, Rank.BASE64)
        for triggered, rules in ((bounded, self._bounded_rules), (looping, self._looping_rules)):
            for index in sorted(triggered):
                if index in rules:
                    hits += rules[index].find(data)
        return hits

    def _scan_view(self, view: Unescaped | Unwrapped, depth: int, demotion: int) -> list[Hit]:
        return [
            Hit(
                *view.source_span(start, end),
                kind,
                rank + demotion,
                locator,
                secret or view.data[start:end],
            )
            for start, end, kind, rank, locator, secret in self.scan(view.data, depth - 1)
            if start < end
        ]


def _compile(triggers: list[str]) -> Any:
    patterns = re2.Set.SearchSet(byte_options())
    for trigger in (_ALWAYS, *triggers):
        patterns.Add(trigger.encode())
    patterns.Compile()
    return patterns
