from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from runbooks.notifications.kinds.posting import host_of
from runbooks.notifications.models import Channel, Heartbeat, Notification
from trust.actors import Actor, Right
from trust.errors import NotFound
from trust.text import checked_name

_BEAT_IS_LATE = timedelta(minutes=3)


@dataclass(frozen=True)
class HeartbeatStatus:
    # `off`, `untried`, `working` or `failing`.
    state: str
    host: str = ""
    sent_at: datetime | None = None
    error: str = ""


def list_channels(actor: Actor) -> QuerySet[Channel]:
    """Each has `waiting`, the number of its messages in the outbox."""
    actor.require(Right.ADMINISTER, tenant="")
    waiting = Notification.objects.filter(channel=OuterRef("pk"), due_at__isnull=False)
    count = Subquery(waiting.values("channel").annotate(count=Count("id")).values("count"))
    return Channel.objects.annotate(waiting=Coalesce(count, 0)).order_by("after_minutes", "name")


def get_channel(actor: Actor, name: str) -> Channel:
    if channel := list_channels(actor).filter(name=checked_name("channel", name)).first():
        return channel
    raise NotFound(f"There is no channel named {name}.")


def list_messages(actor: Actor, name: str) -> QuerySet[Notification]:
    return Notification.objects.filter(channel=get_channel(actor, name)).order_by("-id")


def failing_channels(actor: Actor) -> list[Channel]:
    """Those that could carry news of the actor's tenants. Only admins may learn more than that."""
    actor.require(Right.VIEW)
    failing = Channel.objects.exclude(last_error="").order_by("name")
    return [
        each for each in failing if not each.tenants or any(map(actor.scope.covers, each.tenants))
    ]


def heartbeat_status(actor: Actor) -> HeartbeatStatus:
    actor.require(Right.ADMINISTER, tenant="")
    if not settings.HEARTBEAT_URL:
        return HeartbeatStatus("off")
    host, last = host_of({"url": settings.HEARTBEAT_URL}), Heartbeat.objects.first()
    if last is None:
        return HeartbeatStatus("untried", host)
    is_late = last.sent_at is not None and timezone.now() - last.sent_at > _BEAT_IS_LATE
    error = last.error or ("no worker is sending it" if is_late else "")
    return HeartbeatStatus("failing" if error else "working", host, last.sent_at, error)
