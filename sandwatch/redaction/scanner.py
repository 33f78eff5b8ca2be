"""Tells from one reading of a text which rules are worth running on it, and which decodings."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sandwatch.redaction.budget import spend
from sandwatch.redaction.encodings import ENCODED_TEXT, ESCAPE, Unescaped, Unwrapped
from sandwatch.redaction.errors import RedactionError
from sandwatch.redaction.patterns import pattern_set
from sandwatch.redaction.rule import Family, Hit, Rank, Rule

DECODING_DEPTH = 2

_SCAN_COST = 6
_BYTE_COST = 0.012
_HIT_COST = 2

# RE2 reports running out of memory as no match. Each set opens with a pattern that always
# matches, which gives that away.
_ALWAYS = Rule("^", lambda data: ())
_NOTHING_ELSE = [0]
_OPENS_WITH_CLASS = re.compile(r"(?:\(\?[is]*:)*(?:\[|\\[wsd])")
# These find nothing themselves, but say that a decoded view is worth scanning.
_ESCAPES = _ALWAYS._replace(trigger=ESCAPE)
_BASE64 = _ALWAYS._replace(trigger=ENCODED_TEXT, family=Family.RUNS)


class Scanner:
    def __init__(self, rules: Sequence[Rule], kinds: Iterable[str]) -> None:
        self.kinds = frozenset(kinds)
        self._families = [
            [_ALWAYS, *(rule for rule in (_ESCAPES, _BASE64, *rules) if _family(rule) is family)]
            for family in Family
        ]
        self._matchers = [
            pattern_set([rule.trigger for rule in family]) for family in self._families
        ]

    def is_quiet(self, data: bytes) -> bool:
        """Whether no rule has any reason to look at `data`."""
        cues, names, runs, loose_cues = self._matchers
        return _NOTHING_ELSE == cues(data) == names(data) == runs(data) == loose_cues(data)

    def scan(self, data: bytes, depth: int = DECODING_DEPTH) -> Iterator[Hit]:
        """Yield every rule's hits, which may overlap. Those found by decoding come first."""
        spend(_SCAN_COST + len(data) * _BYTE_COST)
        rules: list[Rule] = []
        for match, family in zip(self._matchers, self._families, strict=True):
            if not (triggered := match(data)):
                raise RedactionError("the pattern set ran out of memory")
            if triggered != _NOTHING_ELSE:
                rules += [family[index] for index in sorted(triggered)[1:]]
        if depth and _ESCAPES in rules:
            yield from self._scan_view(Unescaped(data), depth, 0)
        if depth and _BASE64 in rules:
            yield from self._scan_view(Unwrapped(data), depth, Rank.BASE64)
        for rule in rules:
            for hit in rule.find(data):
                yield hit
                spend(_HIT_COST)

    def _scan_view(self, view: Unescaped | Unwrapped, depth: int, demotion: int) -> Iterator[Hit]:
        for start, end, kind, rank, locator, secret in self.scan(view.data, depth - 1):
            if start < end:
                secret = secret or view.data[start:end]
                yield Hit(*view.source_span(start, end), kind, rank + demotion, locator, secret)


def _family(rule: Rule) -> Family:
    is_loose = rule.family is Family.CUES and _OPENS_WITH_CLASS.match(rule.trigger)
    return Family.LOOSE_CUES if is_loose else rule.family
