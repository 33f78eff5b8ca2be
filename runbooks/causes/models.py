from django.db import models


class Containment(models.Model):
    """A signal whose pages are contained without waiting for a person."""

    signal = models.CharField(max_length=32, primary_key=True)
    per_hour = models.PositiveIntegerField()
    enabled_by = models.CharField(max_length=140)
    enabled_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.signal
