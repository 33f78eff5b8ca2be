"""Putting messages into the outbox."""

import msgspec
from django.conf import settings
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
        Notification(channel=channel, thread=f"alert:{alert.pk}", body=body)
        for channel in Channel.objects.all()
    )


def announce(
    topic: str,
    *,
    thread: str,
    title: str,
    text: str,
    path: str,
    data: object = None,
    tenant: str = "",
) -> int:
    """Tell the channels that take `topic`, in the caller's transaction, and say how many they are.

    Messages of one `thread` arrive in order. `data`, a JSON value, arrives whole by webhook and e-mail.
    """
    if topic not in ("alerts", "approvals", "reviews", "checkpoints"):
        raise ValueError(f"There is no topic named {topic}.")
    notice = {
        "thread": thread,
        "title": title,
        "text": text,
        "tenant": tenant,
        "url": settings.PUBLIC_URL + path,
        "data": data,
    }
    message = {"type": f"{topic}.announced", "timestamp": timezone.now(), "data": notice}
    body = msgspec.json.encode(message).decode()
    return len(
        Notification.objects.bulk_create(
            Notification(channel=channel, thread=thread, body=body)
            for channel in Channel.objects.all()
        )
    )
