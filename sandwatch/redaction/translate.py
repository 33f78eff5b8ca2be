"""Rewrites a Python pattern for RE2, which has no lookaround and no backreferences.

The result matches at least what the original does; the original then confirms each hit.
"""

import re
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
_MAX_REPEAT = 1000  # RE2 counts no further.


def to_re2(pattern: re.Pattern[str]) -> str:
    groups: dict[int, str] = {}

    def sequence(nodes: Any) -> str:
        return "".join(node(str(operator), argument) for operator, argument in nodes)

    def node(operator: str, argument: Any) -> str:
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
                return f"(?:{'|'.join(map(sequence, argument[1]))})"
            case "SUBPATTERN":
                number, flags, _, body = argument
                groups[number] = f"(?{_flags(flags)}:{sequence(body)})"
                return groups[number]
            case "ATOMIC_GROUP":
                return sequence(argument)
            case "GROUPREF":
                return groups.get(argument, ".*")
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, body = argument
                count = f"{min(least, _MAX_REPEAT)},{most if most <= _MAX_REPEAT else ''}"
                return f"(?:{sequence(body)}){{{count}}}{'?' if operator == 'MIN_REPEAT' else ''}"
            case "AT" | "ASSERT" | "ASSERT_NOT":
                return ""
        raise ValueError(f"{operator} is not supported")

    return f"(?{_flags(pattern.flags)}:{sequence(_parser.parse(pattern.pattern, pattern.flags))})"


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
