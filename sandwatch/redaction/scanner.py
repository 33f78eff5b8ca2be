"""One pass over a text tells which rules are worth running on it, and which decodings."""

import re
from collections.abc import Iterable, Sequence

import re2

from sandwatch.redaction.encodings import ENCODED_TEXT, ESCAPE, Unescaped, Unwrapped
from sandwatch.redaction.errors import RedactionError
from sandwatch.redaction.rule import Hit, Rank, Rule, byte_options

DECODING_DEPTH = 2

_ALWAYS, _ESCAPES, _BASE64, _FIRST_RULE = range(4)
_COUNTED = re.compile(r"(?<!\\)\{(\d+)(,\d*)?\}")
_MAX_COUNT = 12


class Scanner:
    def __init__(self, rules: Sequence[Rule], kinds: Iterable[str]) -> None:
        self.kinds = frozenset(kinds)
        self._rules = rules
        self._set = re2.Set.SearchSet(byte_options())
        for trigger in ("^", ESCAPE, ENCODED_TEXT, *(_uncounted(rule.trigger) for rule in rules)):
            self._set.Add(trigger.encode())
        self._set.Compile()

    def is_quiet(self, data: bytes) -> bool:
        """Whether no rule has any reason to look at `data`."""
        return bool(self._set.Match(data) == [_ALWAYS])

    def scan(self, data: bytes, depth: int = DECODING_DEPTH) -> list[Hit]:
        """Return every rule's hits, which may overlap. Those found by decoding come first."""
        triggered = self._set.Match(data)
        if not triggered:
            # RE2 reports running out of memory as no match, which `_ALWAYS` gives away.
            raise RedactionError("the pattern set ran out of memory")
        hits: list[Hit] = []
        if depth and _ESCAPES in triggered:
            hits += self._scan_view(Unescaped(data), depth, 0)
        if depth and _BASE64 in triggered:
            hits += self._scan_view(Unwrapped(data), depth, Rank.BASE64)
        for index in sorted(triggered):
            if index >= _FIRST_RULE:
                hits += self._rules[index - _FIRST_RULE].find(data)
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


def _uncounted(pattern: str) -> str:
    """Loosen long counted repeats: counting is what makes an automaton's states multiply."""

    def loosen(match: re.Match[str]) -> str:
        least = int(match[1])
        most = int((match[2] or ",")[1:] or least)
        return match[0] if most <= _MAX_COUNT else f"{{{min(least, _MAX_COUNT)},}}"

    return _COUNTED.sub(loosen, pattern)
