from django.db import models


class Stream(models.Model):
    """The events of one boot of a runner. Each counts once, so the count shows what is missing."""

    digest = models.CharField(max_length=64, primary_key=True)
    fleet = models.TextField()
    runner = models.TextField()
    boot = models.TextField(blank=True)
    lowest = models.BigIntegerField(null=True, blank=True)
    highest = models.BigIntegerField(null=True, blank=True)
    numbered = models.BigIntegerField(default=0)
    missing = models.BigIntegerField(default=0)
    # These four are by the server's clock. `gap_at` is when the oldest gap of a spell was noticed.
    gap_at = models.DateTimeField(null=True, blank=True)
    skewed_since = models.DateTimeField(null=True, blank=True)
    first_at = models.DateTimeField()
    last_at = models.DateTimeField(db_index=True)
    # How far its newest event was stamped ahead of its arrival.
    skew_seconds = models.FloatField(default=0)

    def __str__(self) -> str:
        return f"{self.runner} {self.boot}"
