from django.db import models
from django.utils import timezone

from runbooks.alerts.models import Severity


class Setting(models.Model):
    """How one detector is set in one fleet or, with no fleet, in all without a row of their own."""

    detector = models.CharField(max_length=140)
    fleet = models.CharField(max_length=128, blank=True)
    enabled = models.BooleanField(default=True)
    # Only the thresholds that differ from their defaults.
    limits = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["detector", "fleet"], name="one_setting")]

    def __str__(self) -> str:
        return f"{self.detector} in {self.fleet or 'every fleet'}"


class Rule(models.Model):
    """Someone's own detector: so many matching events in five minutes."""

    name = models.CharField(max_length=128, unique=True)
    series = models.JSONField()
    count = models.BigIntegerField()
    severity = models.CharField(max_length=8, choices=Severity)
    created_by = models.CharField(max_length=140)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Preview(models.Model):
    """A replay of the last days through a detector with other thresholds, or a draft rule."""

    detector = models.CharField(max_length=140)
    fleet = models.CharField(max_length=128, blank=True)
    limits = models.JSONField(default=dict)
    # For a rule that is not saved: its name, series, count and severity.
    rule = models.JSONField(null=True, blank=True)
    requested_by = models.CharField(max_length=140)
    requested_at = models.DateTimeField(default=timezone.now)
    # Moved on by the worker that has it. Once it has passed, another may take over.
    claimed_until = models.DateTimeField(default=timezone.now)
    progress = models.FloatField(default=0)
    finished_at = models.DateTimeField(null=True, blank=True)
    # Such as "Would have fired 3 times in 14 days".
    sentence = models.TextField(blank=True)
    pages = models.PositiveIntegerField(default=0)
    tickets = models.PositiveIntegerField(default=0)
    # The latest: time, fleet, severity and title.
    firings = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.sentence or f"preview of {self.detector}"
