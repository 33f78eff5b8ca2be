"""Working off the outbox: at least once, and in order for each alert and channel."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from runbooks.metrics import DELIVERIES
from runbooks.notifications import webhook
from runbooks.notifications.models import Channel, Notification
from trust.http.outbound import open_door
from trust.http.webhooks import pause_after

BATCH_SIZE = 50
# Longer than any attempt. A message whose worker died becomes due again when this has passed.
CLAIM = timedelta(seconds=30)
GIVE_UP_AFTER = timedelta(days=3)

logger = logging.getLogger(__name__)
# Receivers that hang may hold this many of a worker's threads. The rest stay free for detectors.
_senders = threading.Semaphore(2)


def deliver_due() -> None:
    if not _senders.acquire(blocking=False):
        return
    try:
        if claimed := _claim():
            for notification, failure in zip(claimed, asyncio.run(_send(claimed)), strict=True):
                _settle(notification, failure)
    finally:
        _senders.release()


def _claim() -> list[Notification]:
    now = timezone.now()
    earlier = Notification.objects.filter(
        channel=OuterRef("channel"), thread=OuterRef("thread"), id__lt=OuterRef("id")
    ).exclude(due_at=None)
    due = Notification.objects.filter(due_at__lte=now)
    candidates = due.filter(~Exists(earlier)).select_related("channel").order_by("due_at")
    # The update finds no row if another worker came first.
    return [n for n in candidates[:BATCH_SIZE] if due.filter(pk=n.pk).update(due_at=now + CLAIM)]


async def _send(notifications: Sequence[Notification]) -> list[webhook.Failure | None]:
    async with open_door() as door:
        return await asyncio.gather(*(webhook.send(door, n) for n in notifications))


@transaction.atomic
def _settle(notification: Notification, failure: webhook.Failure | None) -> None:
    now, attempts = timezone.now(), notification.attempts + 1
    row = Notification.objects.filter(pk=notification.pk)
    channel = Channel.objects.filter(pk=notification.channel_id)
    if failure is None:
        row.update(attempts=attempts, due_at=None, delivered_at=now)
        channel.update(last_delivered_at=now, last_error="")
        DELIVERIES.labels("delivered").inc()
        return
    retry = failure.retry and now - notification.created_at < GIVE_UP_AFTER
    pause = pause_after(attempts, failure.retry_after)
    row.update(attempts=attempts, due_at=now + pause if retry else None)
    channel.update(last_error=failure.cause)
    DELIVERIES.labels("retrying" if retry else "abandoned").inc()
    logger.warning("Channel %s: %s", notification.channel.name, failure.cause)
