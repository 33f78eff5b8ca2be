"""Putting messages into the outbox, in the transaction of the change that they announce."""

import uuid
from datetime import timedelta

from django.utils import timezone
from msgspec.structs import replace

from runbooks.alerts.models import Alert
from runbooks.notifications.kinds.registry import KINDS
from runbooks.notifications.messages import TOPICS, Message
from runbooks.notifications.models import Channel, Notification, Subscription
from runbooks.notifications.wording import CALLS, FOLLOW_UPS, alert_message, bare_follow_up, notice

# Findings can join by the dozen. The alert's page lists them all.
JOINS_AT_MOST_EVERY = timedelta(minutes=5)
# Without these, a pager would ring on.
_ALWAYS_SENT = ("acknowledged", "silenced", "resolved", "repeated")
# After these, an alert may match a channel that is limited to some signals.
_BRING_SIGNALS = ("joined", "merged")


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
    """Tell the channels that take `topic`, and say how many they are.

    Messages of one `thread` arrive in order. `data`, a JSON value, arrives whole by webhook and
    e-mail. Name a `tenant` only if all that is said is that tenant's to know.
    """
    if topic not in TOPICS:
        raise ValueError(f"There is no topic named {topic}.")
    message = notice(
        f"{topic}.announced",
        thread=thread,
        title=title,
        text=text,
        path=path,
        data=data,
        tenant=tenant,
    )
    channels = [
        channel
        for channel in Channel.objects.all()
        if topic in channel.topics and channel.covers(tenant) and KINDS[channel.kind].takes(message)
    ]
    for channel in channels:
        put(channel, message)
    return len(channels)


def enqueue(alert: Alert, kind: str, text: str) -> None:
    """Tell of a change to a locked alert."""
    if kind not in CALLS | FOLLOW_UPS or (alert.is_quiet and kind not in _ALWAYS_SENT):
        return
    told = {each.channel_id: each for each in Subscription.objects.filter(alert=alert)}
    # A person's call for help does not wait for anyone's turn.
    is_urgent = (kind == "escalated" and alert.escalation) or alert.signal == "break_glass"
    for channel in Channel.objects.all():
        if channel.pk in told:
            tell(channel, alert, kind, text, told[channel.pk])
        elif is_urgent or not channel.after_minutes:
            may_be_news = kind in CALLS or (kind in _BRING_SIGNALS and channel.signals)
            if may_be_news and channel.routes(alert):
                tell(channel, alert, kind if kind in CALLS else "opened", text)
    if kind == "resolved":
        Subscription.objects.filter(alert=alert).delete()


def tell(
    channel: Channel, alert: Alert, kind: str, text: str = "", told: Subscription | None = None
) -> None:
    if told is None:
        message = alert_message(alert, kind, text)
    elif channel.covers(alert.tenant):
        if kind == "joined" and _has_just_heard_of_a_join(told):
            return
        message = _following(told.message, alert_message(alert, kind, text))
    elif kind in _ALWAYS_SENT:  # The alert has spread beyond the channel's tenants.
        message = bare_follow_up(told.message, alert, kind)
    else:
        return
    if KINDS[channel.kind].takes(message):
        put(channel, message, alert)
        latest = {"alert": alert, "body": message.encoded(), "created_at": message.timestamp}
        Subscription.objects.update_or_create(latest, channel=channel, thread=message.thread)


def put(channel: Channel, message: Message, alert: Alert | None = None) -> None:
    # Two channels may lead to one receiver, which would take a shared id for a repeat.
    body = replace(message, id=uuid.uuid4()).encoded()
    Notification.objects.create(channel=channel, thread=message.thread, alert=alert, body=body)


def _has_just_heard_of_a_join(told: Subscription) -> bool:
    is_recent = timezone.now() - told.created_at < JOINS_AT_MOST_EVERY
    return is_recent and told.message.type == "alert.joined"


def _following(earlier: Message, message: Message) -> Message:
    assert earlier.incident
    assert message.incident
    incident = message.incident
    if not message.calls:  # It speaks of the wait that the channel knows of.
        incident = replace(incident, waiting_since=earlier.incident.waiting_since)
    former = earlier.incident if earlier.incident != incident else None
    return replace(message, incident=incident, former=former)
