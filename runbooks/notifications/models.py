from functools import cached_property

from django.db import models
from django.utils import timezone

from runbooks.alerts.models import Alert
from runbooks.notifications.messages import Message, decoded


class Channel(models.Model):
    name = models.CharField(max_length=128, unique=True)
    kind = models.CharField(max_length=32)
    # The rest of a URL is often a secret, so only the host is ever shown.
    host = models.TextField()
    # Those of its kind's options that are no secret; `encrypted_config` holds them all.
    options = models.JSONField(default=dict)
    encrypted_config = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    # `Routing` explains these.
    topics = models.JSONField(default=list)
    severities = models.JSONField(default=list)
    signals = models.JSONField(default=list)
    tenants = models.JSONField(default=list)
    after_minutes = models.PositiveIntegerField(default=0)

    last_delivered_at = models.DateTimeField(null=True, blank=True)
    # Why the latest attempt failed; empty if it succeeded.
    last_error = models.TextField(blank=True)
    failing_since = models.DateTimeField(null=True, blank=True)
    # The receiver wants no message before then.
    paused_until = models.DateTimeField(null=True, blank=True)
    # The receiver answered 410. Messages wait until someone mends or tests the channel.
    gone = models.BooleanField(default=False)
    # A worker is sending to it.
    claimed_until = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.last_error:
            return "gone" if self.gone else "failing"
        return "working" if self.last_delivered_at else "untried"

    def covers(self, tenant: str) -> bool:
        """What draws on every tenant's events, with "" as its tenant, is for no one tenant."""
        return not self.tenants or tenant in self.tenants

    def routes(self, alert: Alert) -> bool:
        return (
            "alerts" in self.topics
            and self.covers(alert.tenant)
            and (not self.severities or alert.severity in self.severities)
            and (not self.signals or alert.signal in self.signals or self._wants_a_finding(alert))
        )

    def _wants_a_finding(self, alert: Alert) -> bool:
        """An alert bears only its leading finding's signal."""
        severities = self.severities or Alert.Severity.values
        return alert.findings.filter(signal__in=self.signals, severity__in=severities).exists()


class Letter(models.Model):
    """A message, addressed to a channel."""

    channel = models.ForeignKey(Channel, on_delete=models.CASCADE)
    thread = models.CharField(max_length=200, db_index=True)
    alert = models.ForeignKey(Alert, null=True, blank=True, on_delete=models.CASCADE)
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.thread} for {self.channel}"

    @cached_property
    def message(self) -> Message:
        return decoded(self.body)


class Notification(Letter):
    """A message in the outbox, written in the transaction of the change that it announces."""

    attempts = models.PositiveIntegerField(default=0)
    # Null once delivered or given up.
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now, db_index=True)
    delivered_at = models.DateTimeField(null=True, blank=True)
    # Why the latest attempt failed.
    error = models.TextField(blank=True)

    @property
    def state(self) -> str:
        return "delivered" if self.delivered_at else "waiting" if self.due_at else "abandoned"


class Subscription(Letter):
    """The latest that a channel was told of a thread. It is owed the rest of that thread."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["channel", "thread"], name="told_once")]


class Heartbeat(models.Model):
    """One row, which says how the latest beat went."""

    sent_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return "the heartbeat"
