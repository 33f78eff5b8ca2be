from datetime import UTC, datetime, time, timedelta

from django.db import models
from django.utils import timezone

# From the shortest lived to the longest, each with the fewest days that it may be set to.
FEWEST_DAYS = {"excerpts": 1, "events": 1, "rollups": 1, "audit": 30}
MOST_DAYS = 36_500


class Retention(models.Model):
    """Days to keep each kind. One row, which is absent until someone changes a default."""

    excerpts = models.PositiveIntegerField(default=30, help_text="`excerpt` and `attributes`.")
    events = models.PositiveIntegerField(default=90)
    rollups = models.PositiveIntegerField(default=400, help_text="The counts behind the charts.")
    audit = models.PositiveIntegerField(
        default=400, help_text="Audit entries, and the events that approvals and grants cite."
    )

    def __str__(self) -> str:
        return ", ".join(f"{kind} {days} days" for kind, days in self.days.items())

    @property
    def days(self) -> dict[str, int]:
        return {kind: getattr(self, kind) for kind in FEWEST_DAYS}

    def limit(self, kind: str) -> datetime:
        """What is older is due. It is a UTC midnight, so that whole days expire together."""
        oldest = timezone.now() - timedelta(days=self.days[kind])
        return datetime.combine(oldest.date(), time(), UTC)


class Hold(models.Model):
    """A legal hold. Nothing that it covers expires until it is released."""

    reason = models.TextField()
    # Empty stands for all; a missing time leaves that side open.
    tenant = models.TextField(blank=True)
    start = models.DateTimeField(null=True, blank=True)
    end = models.DateTimeField(null=True, blank=True)
    placed_by = models.CharField(max_length=140)
    placed_at = models.DateTimeField(default=timezone.now)
    released_by = models.CharField(max_length=140, blank=True)
    released_at = models.DateTimeField(null=True, blank=True)
    release_reason = models.TextField(blank=True)

    def __str__(self) -> str:
        whose = f"Tenant {self.tenant}" if self.tenant else "Every tenant"
        ends = {"from": self.start, "until": self.end}
        when = " ".join(
            f"{word} {end.astimezone(UTC):%Y-%m-%d %H:%M} UTC" for word, end in ends.items() if end
        )
        return f"{whose}, {when or 'at any time'}"

    def overlaps(self, first: datetime, last: datetime) -> bool:
        return (self.start is None or self.start <= last) and (self.end is None or first < self.end)
