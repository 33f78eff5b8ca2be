from django.db import models
from django.utils import timezone

from runbooks.alerts.models import Alert


class StepRecord(models.Model):
    """It repeats what the step said, since the runbook's file may change or go."""

    class Outcome(models.TextChoices):
        DONE = "done"
        SKIPPED = "skipped"

    alert = models.ForeignKey(Alert, on_delete=models.CASCADE, related_name="steps")
    runbook = models.CharField(max_length=64)
    version = models.CharField(max_length=12)
    step = models.TextField()
    title = models.TextField()
    text = models.TextField(blank=True)
    outcome = models.CharField(max_length=8, choices=Outcome)
    note = models.TextField(blank=True)
    toggle_id = models.BigIntegerField(null=True, blank=True)
    actor = models.CharField(max_length=140)
    time = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_outcome_display()}: {self.title} ({self.runbook} {self.version})"
