"""Which few values explain most of a set of events, and how to say so."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ingest.detectors.wording import short
from ingest.store.interface import OVERFLOW, EventStore, Filter, Totals
from trust.scope import EVERYTHING

Candidates = Sequence[tuple[str, ...]]

# From the most telling to the least. Each can be answered from a rollup.
CALLERS_FIRST: Candidates = (
    ("tool", "role"),
    ("tool",),
    ("destination",),
    ("role",),
    ("endpoint",),
    ("reason",),
)
_PHRASES = {
    "tool": "{}",
    "role": "by role {}",
    "destination": "to {}",
    "endpoint": "on {}",
    "reason": "for the reason {}",
    "runner": "on runner {}",
    "tenant": "of tenant {}",
}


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
        phrases = (_PHRASES[name].format(short(value)) for name, value in self.fields.items())
        return f"{amount} are {' '.join(phrases)}"


def find_culprit(
    store: EventStore,
    where: Filter,
    candidates: Candidates = CALLERS_FIRST,
    weigh: Callable[[Totals], int] = lambda totals: totals.events,
) -> Culprit:
    for names in candidates:
        groups = store.aggregate(EVERYTHING, where, group_by=names)
        named = [group for group in groups if not {"", OVERFLOW} & set(group.key)]
        if top := max(named, key=lambda group: weigh(group.totals), default=None):
            share = weigh(top.totals) / (sum(weigh(group.totals) for group in groups) or 1)
            if share > 0.5:
                return Culprit(dict(zip(names, top.key, strict=True)), share)
    return Culprit()
