"""Which few values explain most of a set of events, and how to say so."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ingest.store.interface import OVERFLOW, EventStore, Filter
from trust.scope import EVERYTHING

# From the most telling to the least. Each can be answered from a rollup.
_CANDIDATES = (("tool", "role"), ("tool",), ("destination",), ("role",), ("endpoint",), ("reason",))
_PHRASES = {
    "tool": "{}",
    "role": "by role {}",
    "destination": "to {}",
    "endpoint": "on {}",
    "reason": "for the reason {}",
}
_MAX_VALUE_LENGTH = 60


@dataclass(frozen=True)
class Culprit:
    fields: Mapping[str, str] = field(default_factory=dict)
    share: float = 0.0

    @property
    def clause(self) -> str:
        """Such as "nearly all are shell by role analyst"."""
        if not self.fields:
            return "no one tool, role or reason stands out"
        amount = "all" if self.share == 1 else "nearly all" if self.share >= 0.85 else "most"
        phrases = (_PHRASES[name].format(_short(value)) for name, value in self.fields.items())
        return f"{amount} are {' '.join(phrases)}"


def find_culprit(store: EventStore, where: Filter) -> Culprit:
    for names in _CANDIDATES:
        groups = store.aggregate(EVERYTHING, where, group_by=names)
        named = [group for group in groups if not {"", OVERFLOW} & set(group.key)]
        if top := max(named, key=lambda group: group.totals.events, default=None):
            share = top.totals.events / sum(group.totals.events for group in groups)
            if share > 0.5:
                return Culprit(dict(zip(names, top.key, strict=True)), share)
    return Culprit()


def _short(value: str) -> str:
    text = "".join(char if char.isprintable() else " " for char in value)
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:_MAX_VALUE_LENGTH]}…"
