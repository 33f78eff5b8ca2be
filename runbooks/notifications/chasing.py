"""Messages that time, not a change to an alert, calls for."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from runbooks.alerts.models import Alert
from runbooks.notifications.approvals import tell_approvers
from runbooks.notifications.delivery import clear_out
from runbooks.notifications.kinds.registry import KINDS
from runbooks.notifications.models import Channel, Notification, Subscription
from runbooks.notifications.outbox import tell


def chase() -> None:
    """Safe to repeat, and to run in two workers at once."""
    channels = list(Channel.objects.all())
    for channel in channels:
        _take_turn(channel)
        if every := KINDS[channel.kind].repeat_every:
            _repeat(channel, every)
    tell_approvers([channel for channel in channels if "approvals" in channel.topics])
    clear_out()


def _take_turn(channel: Channel) -> None:
    """Tell it of what nobody has acknowledged in time, unless that was before it existed."""
    wait = timedelta(minutes=channel.after_minutes)
    told = Subscription.objects.filter(channel=channel, alert__isnull=False).values("alert")
    overdue = Alert.objects.exclude(pk__in=told).filter(
        status=Alert.Status.OPEN,
        waiting_since__gt=channel.created_at - wait,
        waiting_since__lte=timezone.now() - wait,
    )
    for found in [alert for alert in overdue if channel.routes(alert) and not alert.is_quiet]:
        with transaction.atomic():
            _lock(found.pk)
            alert = overdue.filter(pk=found.pk).first()
            if alert and channel.routes(alert) and not alert.is_quiet:
                tell(channel, alert, "unacknowledged" if wait else "opened")


def _repeat(channel: Channel, every: timedelta) -> None:
    for found in _stale(channel, every):
        with transaction.atomic():
            alert = _lock(found.alert_id)
            if alert and (told := _stale(channel, every).filter(pk=found.pk).first()):
                tell(channel, alert, "repeated", told=told)


def _stale(channel: Channel, age: timedelta) -> QuerySet[Subscription]:
    waiting = Notification.objects.filter(channel=channel, due_at__isnull=False).values("thread")
    told = Subscription.objects.filter(channel=channel, created_at__lte=timezone.now() - age)
    return told.exclude(thread__in=waiting)


def _lock(alert_id: int | None) -> Alert | None:
    """What was read before the lock was had must be read again."""
    return Alert.objects.select_for_update().filter(pk=alert_id or 0).first()
