"""The rollups: a few cuts of the events, each counted in buckets of a few widths."""

from collections.abc import Collection
from dataclasses import dataclass

_SECOND = 1_000_000
_MINUTE = 60 * _SECOND
_HOUR = 60 * _MINUTE

# Every cut carries these, and never loses them to an overflow.
BASE_FIELDS = ("tenant", "fleet", "type", "source", "decision", "redaction")
# Rows in one bucket of one cut, for each tenant and fleet: a noisy tenant blurs only itself.
MAX_ROWS = 500


@dataclass(frozen=True)
class Cut:
    name: str
    fields: tuple[str, ...]
    # In microseconds, widest first, each a multiple of the next.
    widths: tuple[int, ...] = (_HOUR, _MINUTE)

    def rollup(self, width: int) -> str:
        return f"{self.name}/{width // _SECOND}"


# Those with fewer rows come first.
CUTS = (
    Cut("reasons", ("reason",), (_HOUR, _MINUTE, 10 * _SECOND)),
    Cut("tools", ("tool", "role")),
    Cut("endpoints", ("reason", "role", "endpoint")),
    Cut("runners", ("runner", "policy")),
    Cut("destinations", ("destination", "reason")),
    Cut("owners", ("resource_tenant",)),
)
CUT_FIELDS = tuple(dict.fromkeys(name for cut in CUTS for name in cut.fields))


def cut_with(fields: Collection[str]) -> Cut | None:
    return next((cut for cut in CUTS if {*BASE_FIELDS, *cut.fields}.issuperset(fields)), None)
