from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from ingest.streams.models import Stream

_RECENT = timedelta(days=1)


@dataclass
class StreamHealth:
    missing: int = 0
    # Without `boot` and `seq`, nothing shows that events are missing.
    is_numbered: bool = False
    gap_at: datetime | None = None
    # Of its latest events, with their arrival.
    skew: timedelta | None = None
    skewed_since: datetime | None = None
    last_at: datetime | None = None

    @property
    def skew_seconds(self) -> float | None:
        return None if self.skew is None else self.skew.total_seconds()

    @property
    def gaps(self) -> int | None:
        return self.missing if self.is_numbered else None


def stream_health(fleet: str = "") -> dict[tuple[str, str], StreamHealth]:
    """By fleet and runner, over the streams that were heard from in the last day."""
    recent = Stream.objects.filter(last_at__gt=timezone.now() - _RECENT).order_by("last_at")
    found: dict[tuple[str, str], StreamHealth] = {}
    for stream in recent.filter(fleet=fleet) if fleet else recent:
        health = found.setdefault((stream.fleet, stream.runner), StreamHealth())
        health.missing += stream.missing
        health.is_numbered |= stream.numbered > 0
        health.gap_at = max(filter(None, [health.gap_at, stream.gap_at]), default=None)
        health.skew, health.skewed_since = (
            timedelta(seconds=stream.skew_seconds),
            stream.skewed_since,
        )
        health.last_at = stream.last_at
    return found
