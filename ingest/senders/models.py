from datetime import timedelta

from django.db import models


class Sender(models.Model):
    """What one token's holder has sent for one runner and tenant."""

    fleet = models.TextField()
    sender = models.TextField()
    runner = models.TextField()
    tenant = models.TextField()
    source = models.TextField()
    # By the server's clock, which a sender cannot set.
    first_seen = models.DateTimeField()
    last_seen = models.DateTimeField()
    # The longest that the runner has lately been quiet for, under any tenant, and when that ended.
    pause = models.DurationField(default=timedelta)
    resumed_at = models.DateTimeField(null=True, blank=True)
    events = models.BigIntegerField(default=0)
    dropped = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["sender", "runner", "tenant", "fleet"], name="one_row_per_sender"
            )
        ]

    def __str__(self) -> str:
        return self.runner or self.sender
