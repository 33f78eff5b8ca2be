from django.db import models
from django.utils import timezone


class OpaHold(models.Model):
    """While its one row exists, OPA runners are served no bundle.

    OPA cannot show the state that it obeys, so after a restore a new bundle could lift a toggle
    that the console has lost.
    """

    since = models.DateTimeField(default=timezone.now)
    reason = models.TextField()
    # The highest that an OPA has reported meanwhile, which the release has to rise past.
    revision = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return "the hold on OPA runners"
