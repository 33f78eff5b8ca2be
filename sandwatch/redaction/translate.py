"""Rewrites Python patterns for RE2: whole, or cut down to a cue.

Either result matches wherever the original does, and may match more. RE2 has no lookaround and
no backreferences, so the original confirms each hit.
"""

import re
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_CATEGORIES = {
    "CATEGORY_DIGIT": r"\d",
    "CATEGORY_NOT_DIGIT": r"\D",
    "CATEGORY_SPACE": r"\s\v",
    "CATEGORY_NOT_SPACE": r"\S",
    "CATEGORY_WORD": r"\w\x80-\xff",
    "CATEGORY_NOT_WORD": r"\W",
}
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
_MAX_REPEAT = 1000  # RE2 counts no further.
_SHORT_REPEAT = 8
_CUE_REPEAT = 3
# A literal character is worth 1.
_CLASS_WORTH = 0.2


def to_re2(pattern: re.Pattern[str]) -> str:
    parsed = _parser.parse(pattern.pattern, pattern.flags)
    return f"(?{_flags(parsed.state.flags)}:{_sequence(parsed)})"


def cue(pattern: str, flags: int = 0) -> str:
    """Return the most telling stretch of bounded length that every match must hold.

    An automaton for hundreds of patterns stays small only if none of them loops or counts far.
    """
    parsed = _parser.parse(pattern, flags)
    return f"(?{_flags(parsed.state.flags)}:{max(_stretches(parsed))[1]})"


def _stretches(nodes: Any, worth: float = 0, text: str = "") -> Iterator[tuple[float, str]]:
    for operator, argument in nodes:
        name = str(operator)
        if (more := _worth(name, argument)) is not None:
            worth, text = worth + more, text + _node(name, argument)
            continue
        edge = 0.0, ""
        if name in _REPEATS and argument[0]:
            if (each := _total_worth(argument[2])) is None:
                yield from _stretches(argument[2])
            else:
                count = min(argument[0], _CUE_REPEAT)
                edge = each * count, f"(?:{_sequence(argument[2])}){{{count}}}"
        elif name == "BRANCH":
            best = [max(_stretches(branch, worth, text)) for branch in argument[1]]
            yield min(best)[0], f"(?:{'|'.join(stretch for _, stretch in best)})"
        elif name == "SUBPATTERN":
            inner_worth, inner = max(_stretches(argument[3]))
            yield inner_worth, f"(?{_flags(argument[1])}:{inner})"
        yield worth + edge[0], text + edge[1]
        worth, text = edge
    yield worth, text


def _worth(operator: str, argument: Any) -> float | None:
    """How much a node narrows the search, or None if it may run long."""
    if operator == "LITERAL":
        return 1
    if operator in ("IN", "ANY", "NOT_LITERAL"):
        return _CLASS_WORTH
    if operator == "SUBPATTERN":
        return _total_worth(argument[3])
    if operator == "BRANCH":
        worths = [_total_worth(branch) for branch in argument[1]]
        return None if None in worths else min(worth or 0 for worth in worths)
    if operator in _REPEATS:
        each = _total_worth(argument[2]) if argument[1] <= _SHORT_REPEAT else None
        return None if each is None else each * argument[0]
    return 0 if operator in ("AT", "ASSERT", "ASSERT_NOT") else None


def _total_worth(nodes: Any) -> float | None:
    total = 0.0
    for operator, argument in nodes:
        if (worth := _worth(str(operator), argument)) is None:
            return None
        total += worth
    return total


def _sequence(nodes: Any) -> str:
    return "".join(_node(str(operator), argument) for operator, argument in nodes)


def _node(operator: str, argument: Any) -> str:
    match operator:
        case "LITERAL":
            return "".join(rf"\x{byte:02x}" for byte in chr(argument).encode())
        case "NOT_LITERAL":
            return _character_class([("NEGATE", None), ("LITERAL", argument)])
        case "ANY":
            return "."
        case "IN":
            return _character_class(argument)
        case "BRANCH":
            return f"(?:{'|'.join(map(_sequence, argument[1]))})"
        case "SUBPATTERN":
            return f"(?{_flags(argument[1])}:{_sequence(argument[3])})"
        case "ATOMIC_GROUP":
            return _sequence(argument)
        case "GROUPREF":
            return ".*?"
        case "AT" | "ASSERT" | "ASSERT_NOT":
            return r"\b" if str(argument) == "AT_BOUNDARY" else ""
    if operator not in _REPEATS:
        raise ValueError(f"its pattern uses {operator}, which is not supported")
    least, most, body = argument
    count = f"{min(least, _MAX_REPEAT)},{most if most <= _MAX_REPEAT else ''}"
    return f"(?:{_sequence(body)}){{{count}}}{'?' if operator == 'MIN_REPEAT' else ''}"


def _flags(flags: int) -> str:
    return ("i" if flags & re.IGNORECASE else "") + ("s" if flags & re.DOTALL else "")


def _character_class(members: Any) -> str:
    negated = str(members[0][0]) == "NEGATE"
    parts = []
    for operator, argument in members[negated:]:
        if str(operator) == "CATEGORY":
            part = _CATEGORIES[str(argument)]
            parts.append(part.removesuffix(r"\x80-\xff") if negated else part)
            continue
        low, high = argument if str(operator) == "RANGE" else (argument, argument)
        if low < 0x80:
            parts.append(rf"\x{low:02x}-\x{min(high, 0x7F):02x}")
        if high >= 0x80 and not negated:
            parts.append(r"\x80-\xff")
    return f"[{'^' * negated}{''.join(parts)}]" if parts else "(?s:.)"
