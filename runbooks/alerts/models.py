from django.db import models
from django.utils import timezone


class Alert(models.Model):
    class Severity(models.TextChoices):
        PAGE = "page"
        TICKET = "ticket"

    class Status(models.TextChoices):
        OPEN = "open"
        ACKNOWLEDGED = "acknowledged"
        RESOLVED = "resolved"

    class Resolution(models.TextChoices):
        INCIDENT = "true_incident", "True incident"
        FALSE_POSITIVE = "false_positive", "False positive"
        EXPECTED = "expected", "Expected"
        # Set by the server alone, after the signal has stayed normal.
        RECOVERED = "recovered", "Recovered"

    signal = models.CharField(max_length=32)
    key = models.TextField(db_index=True)
    severity = models.CharField(max_length=8, choices=Severity)
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN, db_index=True)
    fleet = models.CharField(max_length=128, blank=True)
    # Empty when the alert draws on every tenant's events.
    tenant = models.TextField(blank=True)

    # From the largest finding so far; see `Finding` for their meaning.
    title = models.TextField()
    count = models.BigIntegerField()
    series = models.JSONField(default=dict)
    culprit = models.JSONField(default=dict)
    figures = models.JSONField(default=dict)

    # A `Cause`, by field; null where no change could be the cause.
    cause = models.JSONField(null=True, blank=True)

    # In event time.
    first_seen_at = models.DateTimeField()
    last_seen_at = models.DateTimeField()

    opened_at = models.DateTimeField(default=timezone.now)
    # Since when the signal has been measured as normal; null while it fires or is unknown.
    recovered_at = models.DateTimeField(null=True, blank=True)
    owner = models.CharField(max_length=140, blank=True)
    snoozed_until = models.DateTimeField(null=True, blank=True)
    # A silence covers it, so nobody is told of it.
    silenced = models.BooleanField(default=False)
    late = models.BooleanField(default=False)
    resolved_at = models.DateTimeField(null=True, blank=True)
    resolution = models.CharField(max_length=16, choices=Resolution, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["key"],
                condition=~models.Q(status="resolved"),
                name="one_alert_per_incident",
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def path(self) -> str:
        return f"/alerts/{self.pk}"

    @property
    def suggested_toggle(self) -> dict[str, str] | None:
        """The arguments of the toggle that would contain this, if one would."""
        if tool := self.culprit.get("tool"):
            return {
                "kind": "disable_tool",
                "target": tool,
                "fleet": self.fleet,
                "tenant": self.tenant,
            }
        return None


class TimelineEntry(models.Model):
    """Toggles are not repeated here: they carry the alert's id and their own times."""

    class Kind(models.TextChoices):
        OPENED = "opened"
        ESCALATED = "escalated"
        ACKNOWLEDGED = "acknowledged"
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
