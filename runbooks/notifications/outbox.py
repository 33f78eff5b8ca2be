"""Putting messages into the outbox."""

import msgspec
from django.utils import timezone

from runbooks.alerts.models import Alert
from runbooks.alerts.serializers import AlertSerializer
from runbooks.notifications.models import Channel, Notification


def enqueue(alert: Alert, change: str) -> None:
    message = {"type": change, "timestamp": timezone.now(), "data": AlertSerializer(alert).data}
    body = msgspec.json.encode(message, enc_hook=str).decode()
    Notification.objects.bulk_create(
        Notification(channel=channel, alert=alert, body=body) for channel in Channel.objects.all()
    )
