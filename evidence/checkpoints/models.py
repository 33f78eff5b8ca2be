from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone


class Dispatch(models.Model):
    """The latest sending of a checkpoint. One row, made when the worker first runs."""

    time = models.DateTimeField(default=timezone.now)
    size = models.BigIntegerField(default=0)
    # How many took it.
    channels = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"checkpoint at {self.size}"

    @property
    def next_at(self) -> datetime:
        return self.time + timedelta(minutes=settings.CHECKPOINT_MINUTES)
