"""A rule, and the hits that it reports. Rules read UTF-8 bytes, and count in bytes."""

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from sandwatch.redaction.patterns import linear
from sandwatch.redaction.translate import cue


class Rank(IntEnum):
    """Where hits overlap, the lowest rank names the secret and the others take what is left."""

    SHAPE = 0
    STOCK = 1
    SYNTAX = 2
    ARGUMENT = 3
    NAME = 4
    GUESS = 5
    BASE64 = 6


class Family(IntEnum):
    """Each family of triggers has its own automaton. In one, their states would multiply."""

    CUES = 0  # Short, with no loop and no long count.
    NAMES = 1  # A telling name, and what joins it to a value.
    RUNS = 2  # Runs of some class of character.
    LOOSE_CUES = 3  # Cues that open with a class of character, and so are nearly always under way.


class Hit(NamedTuple):
    start: int
    end: int
    kind: str
    rank: int
    locator: bytes = b""
    # What to fingerprint, if not the bytes from start to end.
    secret: bytes = b""


class Rule(NamedTuple):
    """`find` runs only on text in which the RE2 pattern `trigger` occurs."""

    trigger: str
    find: Callable[[bytes], Iterable[Hit]]
    family: Family = Family.CUES


def pattern_rule(
    kind: str,
    pattern: str,
    *,
    rank: Rank = Rank.SYNTAX,
    check: Callable[[bytes], object] | None = None,
    trigger: str = "",
    family: Family = Family.CUES,
) -> Rule:
    """The secret is the group `secret`, or else the match. The group `where` is its locator."""

    @cache
    def groups() -> tuple[int, int | None]:
        index = linear(pattern).groupindex
        return index.get(b"secret", 0), index.get(b"where")

    def find(data: bytes) -> Iterator[Hit]:
        secret, where = groups()
        for match in linear(pattern).finditer(data):
            start, end = match.span(secret)
            if end - start > 1 and data[start] == data[end - 1] and data[start] in b"\"'`":
                start, end = start + 1, end - 1
            # What is no more than a marker has been redacted already.
            if data[start:end].strip(b"\xff") and (check is None or check(data[start:end])):
                yield Hit(start, end, kind, rank, (where and match.group(where)) or b"")

    return Rule(trigger or cue(pattern), find, family)
