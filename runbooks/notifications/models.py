import uuid

from django.db import models
from django.utils import timezone


class Channel(models.Model):
    """A signed webhook."""

    name = models.CharField(max_length=128, unique=True)
    # The rest of a webhook's URL is often a secret, so only the host is ever shown.
    host = models.TextField()
    encrypted_url = models.TextField()
    encrypted_secret = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    last_delivered_at = models.DateTimeField(null=True, blank=True)
    # Why the latest attempt failed; empty if it succeeded.
    last_error = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name


class Notification(models.Model):
    """One message for one channel, written in the transaction of the change that it announces."""

    channel = models.ForeignKey(Channel, on_delete=models.CASCADE)
    # Messages of one thread, such as "alert:7" or "deploy:5", reach a channel in order.
    thread = models.CharField(max_length=200, db_index=True)
    # The same on every attempt, so that the receiver can drop repeats.
    message_id = models.UUIDField(default=uuid.uuid4)
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    # Null once delivered or given up.
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now, db_index=True)
    delivered_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return str(self.message_id)
