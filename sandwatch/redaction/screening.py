"""Clears the ordinary parts of an event in a pass or three, without walking them."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from operator import attrgetter
from typing import Any

from msgspec.structs import fields

from sandwatch.events import Event
from sandwatch.redaction.neighbours import gives_context
from sandwatch.redaction.scanner import Scanner
from sandwatch.redaction.structures import MAX_NAME_BYTES

NAME_FIELDS = tuple(f.name for f in fields(Event) if f.type is str and f.name != "excerpt")

_names = attrgetter(*NAME_FIELDS)
_PARTS = ("names", "excerpt", "attributes")
# A longer one is seldom quiet, and would then be read twice.
_SHORT_EXCERPT = 256
_SCALARS = frozenset({int, float, bool, type(None)})
_MAX_PLAIN_KEY = 64
_MAX_PLAIN_DEPTH = 4


def suspect_parts(scanner: Scanner, event: Event, limit: int) -> Collection[str]:
    """Return which of `names`, `excerpt` and `attributes` may need redacting or cutting."""
    try:
        names, values = _names(event), list[str]()
        is_gathered = limit >= _MAX_PLAIN_KEY and _gather(scanner, event.attributes, values, 0)
        # Whatever triggers a rule at the edge of a text does so beside a line break too.
        joined = "\n".join(names).encode(), event.excerpt.encode(), "\n".join(values).encode()
        fits = (
            len(joined[0]) <= MAX_NAME_BYTES or _all_fit(names, MAX_NAME_BYTES),
            len(joined[1]) <= limit,
            is_gathered and (len(joined[2]) <= limit or _all_fit(values, limit)),
        )
        if all(fits) and len(joined[1]) < _SHORT_EXCERPT and scanner.is_quiet(b"\n".join(joined)):
            return ()
        return [
            part
            for part, text, fit in zip(_PARTS, joined, fits, strict=True)
            if not (fit and scanner.is_quiet(text))
        ]
    except Exception:
        return _PARTS


def _all_fit(strings: Iterable[str], limit: int) -> bool:
    return max(map(len, map(str.encode, strings))) <= limit


def _gather(scanner: Scanner, node: dict[str, Any], strings: list[str], depth: int) -> bool:
    """Add the values to `strings`, and return whether reading those alone is enough."""
    for key, value in node.items():
        if len(key) > _MAX_PLAIN_KEY or not _is_plain_key(scanner, key):
            return False
        kind = type(value)
        if kind is str:
            strings.append(value)
        elif kind is dict and depth < _MAX_PLAIN_DEPTH:
            if not _gather(scanner, value, strings, depth + 1):
                return False
        elif kind not in _SCALARS:
            return False
    return True


@lru_cache(maxsize=4096)
def _is_plain_key(scanner: Scanner, key: str) -> bool:
    return scanner.is_quiet(key.encode()) and not gives_context(key)
