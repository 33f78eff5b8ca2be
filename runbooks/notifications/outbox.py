"""Putting messages into the outbox."""

import msgspec
from django.utils import timezone

from runbooks.alerts.models import Alert
from runbooks.alerts.serializers import AlertSerializer
from runbooks.notifications.models import Channel, Notification

ANNOUNCED = ("opened", "escalated", "relapsed", "resolved")


def enqueue(alert: Alert, kind: str, text: str) -> None:
    if kind not in ANNOUNCED or alert.is_quiet:
        return
    data = AlertSerializer(alert).data
    message = {"type": f"alert.{kind}", "timestamp": timezone.now(), "data": data}
    body = msgspec.json.encode(message, enc_hook=str).decode()
    Notification.objects.bulk_create(
        Notification(channel=channel, alert=alert, body=body) for channel in Channel.objects.all()
    )
