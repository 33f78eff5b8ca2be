"""The words and numbers of findings' sentences."""

from collections.abc import Collection

from sandwatch.plurals import counted as counted
from trust.formats import duration as duration
from trust.formats import size as size

_LONGEST_VALUE = 60
_MOST_NAMED = 3
_NOUNS = {
    "tool_call": "calls",
    "egress": "outbound requests",
    "retrieval": "retrievals",
    "input": "inputs",
    "file_access": "file accesses",
    "syscall": "system calls",
}


def short(value: str) -> str:
    """A sandbox's text, on one short line."""
    if len(value) <= _LONGEST_VALUE and value.isprintable():
        return value
    text = "".join(char if char.isprintable() else " " for char in value[: _LONGEST_VALUE + 1])
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def events_of(event_type: str) -> str:
    return _NOUNS.get(event_type, "events")


def named(noun: str, names: Collection[str]) -> str:
    """Such as "Runners a, b, c and 4 more"."""
    listed, more = ", ".join(map(short, sorted(names)[:_MOST_NAMED])), len(names) - _MOST_NAMED
    label = f"{noun}{'' if len(names) == 1 else 's'} {listed}"
    return f"{label} and {more:,} more" if more > 0 else label


def rate(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"
