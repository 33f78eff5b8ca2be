from datetime import datetime

from django.db import models
from django.utils import timezone

from ingest.detectors.findings import Span
from runbooks.alerts.signals import SIGNALS


class Severity(models.TextChoices):
    PAGE = "page"
    TICKET = "ticket"


class Described(models.Model):
    """What a finding says; `Finding` explains each part. An alert repeats its leading finding's."""

    key = models.TextField(db_index=True)
    signal = models.CharField(max_length=32)
    detector = models.CharField(max_length=140, blank=True)
    severity = models.CharField(max_length=8, choices=Severity)
    fleet = models.CharField(max_length=128, blank=True)
    # Empty when it draws on every tenant's events.
    tenant = models.TextField(blank=True)
    title = models.TextField()
    count = models.BigIntegerField()
    series = models.JSONField(default=dict)
    culprit = models.JSONField(default=dict)
    figures = models.JSONField(default=dict)
    # A `Cause`, by field; null where no change could be the cause.
    cause = models.JSONField(null=True, blank=True)
    late = models.BooleanField(default=False)
    # In event time.
    first_seen_at = models.DateTimeField()
    last_seen_at = models.DateTimeField(db_index=True)
    # Since when the signal has been measured as normal; null while it fires or is unknown.
    recovered_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.title

    @property
    def signal_label(self) -> str:
        return SIGNALS.get(self.signal, self.signal)

    @property
    def seen_until(self) -> datetime:
        """A span may run to the end of a minute that is still going on."""
        return min(self.last_seen_at, timezone.now())

    @property
    def span(self) -> Span:
        return Span(self.first_seen_at, self.last_seen_at)


class Alert(Described):
    Severity = Severity

    class Status(models.TextChoices):
        OPEN = "open"
        ACKNOWLEDGED = "acknowledged"
        RESOLVED = "resolved"

    class Resolution(models.TextChoices):
        INCIDENT = "true_incident", "True incident"
        FALSE_POSITIVE = "false_positive", "False positive"
        EXPECTED = "expected", "Expected"
        DUPLICATE = "duplicate", "Duplicate"
        # Set by the server alone, after the signal has stayed normal.
        RECOVERED = "recovered", "Recovered"

    class Escalation(models.TextChoices):
        INCIDENT = "true_incident", "It is a true incident"
        WIDER = "wider_impact", "It reaches further than it seemed"
        UNCONTAINED = "not_contained", "Containment did not work"
        EXPERT = "needs_expert", "It needs someone else's knowledge"

    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN, db_index=True)
    # The narrowest that would contain it: `kind`, and the terms that `set_toggle` takes.
    suggested_toggle = models.JSONField(null=True, blank=True)
    opened_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Since when it has wanted someone's attention. Channels that wait count from here.
    waiting_since = models.DateTimeField(default=timezone.now)
    # The first time.
    acknowledged_at = models.DateTimeField(null=True, blank=True)
    owner = models.CharField(max_length=140, blank=True)
    escalation = models.CharField(max_length=16, choices=Escalation, blank=True)
    snoozed_until = models.DateTimeField(null=True, blank=True)
    # A silence covers it, so nobody is told of it.
    silenced = models.BooleanField(default=False)
    resolved_at = models.DateTimeField(null=True, blank=True)
    resolution = models.CharField(max_length=16, choices=Resolution, blank=True)
    merged_into = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.PROTECT, related_name="+"
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["key"],
                condition=~models.Q(status="resolved"),
                name="one_alert_per_incident",
            )
        ]

    @property
    def path(self) -> str:
        return f"/alerts/{self.pk}"

    @property
    def is_quiet(self) -> bool:
        return self.silenced or self.snoozed_until is not None


class FindingRecord(Described):
    """All that one key has found during one alert."""

    alert = models.ForeignKey(Alert, on_delete=models.CASCADE, related_name="findings")
    # False once its alert is resolved.
    open = models.BooleanField(default=True)
    # It tells of single events, and so has no signal that could recover.
    adds = models.BooleanField(default=False)
    # The count of the finding whose words it has.
    peak = models.BigIntegerField(default=0)
    measure = models.CharField(max_length=16, default="events")
    usual = models.FloatField(null=True, blank=True)
    # The values that nearly all the events at fault share.
    traits = models.JSONField(default=dict)
    support = models.JSONField(default=list)
    samples = models.JSONField(default=list)
    assessed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["key"], condition=models.Q(open=True), name="one_open_finding"
            )
        ]


class JoiningLock(models.Model):
    """One row, locked while a finding looks for its alert, so that two cannot each open one."""

    def __str__(self) -> str:
        return "the lock on joining findings"


class TimelineEntry(models.Model):
    """Toggles are not repeated here: they carry the alert's id and their own times."""

    class Kind(models.TextChoices):
        OPENED = "opened"
        JOINED = "joined"
        ESCALATED = "escalated"
        ACKNOWLEDGED = "acknowledged"
        ASSIGNED = "assigned"
        NOTED = "noted"
        SNOOZED = "snoozed"
        SILENCED = "silenced"
        WOKE = "woke"
        MERGED = "merged"
        CONTAINED = "contained"
        NOT_CONTAINED = "not_contained"
        NOTIFIED = "notified"
        STEP_DONE = "step_done"
        RECOVERED = "recovered"
        RELAPSED = "relapsed"
        RESOLVED = "resolved"

    alert = models.ForeignKey(Alert, on_delete=models.CASCADE, related_name="timeline")
    time = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=140)
    kind = models.CharField(max_length=16, choices=Kind)
    text = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.actor} {self.kind}"
