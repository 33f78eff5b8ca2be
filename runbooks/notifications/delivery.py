"""Working off the outbox: at least once, and in order for each thread and channel."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from runbooks.alerts.models import TimelineEntry
from runbooks.metrics import DELIVERIES
from runbooks.notifications.kinds.interface import Undelivered
from runbooks.notifications.kinds.registry import KINDS
from runbooks.notifications.models import Channel, Notification
from runbooks.notifications.sending import attempt, note_health
from trust.actors import SYSTEM
from trust.http.webhooks import pause_after

# For each channel, so that one with a backlog keeps no other waiting.
BATCH_SIZE = 10
# Longer than an attempt. A channel whose worker died is served again when this has passed.
CLAIM = timedelta(seconds=45)
GIVE_UP_AFTER = timedelta(days=3)
KEEP_FOR = timedelta(days=30)

logger = logging.getLogger(__name__)
# Receivers that hang may hold this many of a worker's threads. The rest stay free for detectors.
_senders = threading.Semaphore(2)


def deliver_due() -> None:
    if not _senders.acquire(blocking=False):
        return
    try:
        claimed = _claim()
        with ThreadPoolExecutor(len(claimed) or 1) as pool:
            running = {
                pool.submit(attempt, channel, [each.message for each in batch]): channel
                for channel, batch in claimed.items()
            }
            for done in as_completed(running):
                _settle(running[done], claimed[running[done]], done.result())
    finally:
        _senders.release()


def clear_out() -> None:
    """Give up on what has waited too long for a channel that is gone, and forget old messages."""
    now = timezone.now()
    held = Notification.objects.filter(channel__gone=True, created_at__lt=now - GIVE_UP_AFTER)
    if (held := held.exclude(due_at=None)).exists():
        DELIVERIES.labels("abandoned").inc(held.update(due_at=None))
    if (old := Notification.objects.filter(due_at=None, created_at__lt=now - KEEP_FOR)).exists():
        old.delete()


def _due(now: datetime) -> QuerySet[Notification]:
    earlier = Notification.objects.filter(
        channel=OuterRef("channel"), thread=OuterRef("thread"), id__lt=OuterRef("id")
    ).exclude(due_at=None)
    due = Notification.objects.filter(~Exists(earlier), due_at__lte=now)
    # A page overtakes a backlog of tickets.
    return due.order_by(F("alert__severity").asc(nulls_last=True), "due_at", "id")


def _claim() -> dict[Channel, list[Notification]]:
    now, claimed = timezone.now(), {}
    free = Channel.objects.filter(gone=False).exclude(paused_until__gt=now)
    free = free.exclude(claimed_until__gt=now)
    for channel in free.filter(pk__in=_due(now).values("channel")):
        # The update finds no row if another worker came first.
        if free.filter(pk=channel.pk).update(claimed_until=now + CLAIM):
            size = 1 if KINDS[channel.kind].spacing else BATCH_SIZE
            claimed[channel] = list(_due(now).filter(channel=channel)[:size])
    return claimed


@transaction.atomic
def _settle(
    channel: Channel, batch: list[Notification], failures: list[Undelivered | None]
) -> None:
    pauses = [KINDS[channel.kind].spacing or timedelta()]
    Channel.objects.filter(pk=channel.pk).update(claimed_until=None)
    for notification, failure in zip(batch, failures, strict=True):
        if failure is None:
            _delivered(channel, notification)
            continue
        pause = pause_after(notification.attempts + 1, failure.slow_down or timedelta())
        _failed(notification, failure, pause)
        logger.warning("Channel %s: %s", channel.name, failure.cause)
        if failure.slow_down is not None:
            pauses.append(pause)
    if batch:
        note_health(channel, failures)
    if pause := max(pauses):
        Channel.objects.filter(pk=channel.pk).update(paused_until=timezone.now() + pause)


def _delivered(channel: Channel, notification: Notification) -> None:
    DELIVERIES.labels("delivered").inc()
    row, message = Notification.objects.filter(pk=notification.pk), notification.message
    if message.type == "alert.repeated":  # One a minute would bury the channel's history.
        row.delete()
        return
    attempts = notification.attempts + 1
    is_kept = row.update(attempts=attempts, due_at=None, delivered_at=timezone.now(), error="")
    if is_kept and message.calls and notification.alert_id:
        late = ", as nobody had acknowledged" if message.type == "alert.unacknowledged" else ""
        TimelineEntry.objects.create(
            alert_id=notification.alert_id,
            actor=SYSTEM.label,
            kind=TimelineEntry.Kind.NOTIFIED,
            text=f"{channel.name} ({KINDS[channel.kind].label}){late}",
        )


def _failed(notification: Notification, failure: Undelivered, pause: timedelta) -> None:
    now = timezone.now()
    retry = failure.retry and now - notification.created_at < GIVE_UP_AFTER
    DELIVERIES.labels("retrying" if retry else "abandoned").inc()
    Notification.objects.filter(pk=notification.pk).exclude(due_at=None).update(
        attempts=notification.attempts + 1,
        due_at=now + pause if retry else None,
        error=failure.cause,
    )
