"""The time range that a page shows, which lives in its URL, and the buckets of its charts."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.http import QueryDict
from django.utils import timezone

from console.pages import zones
from ingest.detectors.windows import floor
from ingest.filters import parse_time
from ingest.sources.times import TIME_FORMS
from trust.errors import Invalid

RANGES = {
    "15m": timedelta(minutes=15),
    "1h": timedelta(hours=1),
    "6h": timedelta(hours=6),
    "24h": timedelta(hours=24),
    "7d": timedelta(days=7),
    "30d": timedelta(days=30),
}
DEFAULT_RANGE = "1h"
PARAMETERS = ("range", "from", "to", zones.PARAMETER)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = datetime(2200, 1, 1, tzinfo=UTC)
_WITHOUT_ZONE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.]+)?")
_MOST_BUCKETS = 100
_STEPS = [
    *(timedelta(seconds=n) for n in (1, 5, 10, 30)),
    *(timedelta(minutes=n) for n in (1, 2, 5, 15, 30)),
    *(timedelta(hours=n) for n in (1, 2, 6, 12)),
    *(timedelta(days=n) for n in (1, 7, 30, 365, 3650)),
]


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    # The key in RANGES of a period that moves with the clock; empty for a fixed one.
    range: str = ""

    @classmethod
    def last(cls, name: str) -> "Period":
        """Whole buckets, the newest of which is still filling."""
        if name not in RANGES:
            raise Invalid(f"`range` is one of {', '.join(RANGES)}.")
        step = _step_for(RANGES[name])
        end = floor(timezone.now(), step) + step
        return cls(end - RANGES[name], end, name)

    @classmethod
    def covering(cls, start: datetime, end: datetime) -> "Period":
        step = _step_for(end - start)
        return cls(floor(start, step), floor(end, step) + step)

    @property
    def step(self) -> timedelta:
        return _step_for(self.end - self.start)

    @property
    def buckets(self) -> list[datetime]:
        first = floor(self.start, self.step)
        return [first + n * self.step for n in range(-((first - self.end) // self.step))]

    @property
    def parameters(self) -> dict[str, str]:
        return ({"range": self.range} if self.range else self.bounds) | zones.zone_parameters()

    @property
    def bounds(self) -> dict[str, str]:
        return {"from": written(self.start), "to": written(self.end)}

    @property
    def previous(self) -> "Period":
        return Period(self.start - (self.end - self.start), self.start)

    @property
    def refresh_seconds(self) -> int:
        """Long periods cost more to sum and change less."""
        return 5 if self.end - self.start <= RANGES["6h"] else 30


def requested_period(query: QueryDict, default: str = DEFAULT_RANGE) -> Period:
    if not (query.get("from") or query.get("to")):
        return Period.last(query.get("range") or default)
    end = requested_time(query, "to") or timezone.now()
    start = requested_time(query, "from") or end - RANGES[default]
    if start >= end:
        raise Invalid("`from` must be earlier than `to`.")
    return Period(start, end)


def requested_time(query: QueryDict, name: str) -> datetime | None:
    """One that names no zone is in the page's."""
    if (time := parse_time(query, name)) is None:
        return None
    if not _EPOCH <= time <= _LATEST:
        raise Invalid(f"`{name}` must be {TIME_FORMS}, before the year {_LATEST.year}.")
    if _WITHOUT_ZONE.fullmatch(query.get(name, "")):
        return timezone.make_aware(time.replace(tzinfo=None)).astimezone(UTC)
    return time


def written(time: datetime) -> str:
    return time.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _step_for(length: timedelta) -> timedelta:
    return next((step for step in _STEPS if length / step <= _MOST_BUCKETS), _STEPS[-1])
