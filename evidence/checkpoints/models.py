from django.db import models


class Dispatch(models.Model):
    """The latest checkpoint that was sent out. One row, which is absent until the first."""

    size = models.BigIntegerField(default=0)
    sent_at = models.DateTimeField(null=True, blank=True)
    channels = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"checkpoint at {self.size}"
