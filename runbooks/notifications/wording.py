"""What messages say."""

import msgspec
from django.conf import settings
from django.utils import timezone

from runbooks.alerts.models import Alert
from runbooks.alerts.serializers import AlertSerializer
from runbooks.alerts.signals import SIGNALS
from runbooks.notifications.kinds.text import line
from runbooks.notifications.messages import TEST, Incident, Message
from runbooks.notifications.models import Channel

# By the kind of change: what follows "alert 7". These call for someone to look.
CALLS = {
    "opened": "opened",
    "escalated": "escalated",
    "relapsed": "is firing again",
    "woke": "needs attention again",
    "unacknowledged": "is still unacknowledged",
}
# These go only to the channels that know of the alert.
FOLLOW_UPS = {
    "acknowledged": "acknowledged",
    "assigned": "assigned",
    "silenced": "silenced",
    "joined": "has a new finding",
    "merged": "took in another alert",
    "contained": "contained automatically",
    "not_contained": "could not be contained automatically",
    "resolved": "resolved",
    "repeated": "is still unresolved",
}


def alert_message(alert: Alert, kind: str, note: str = "") -> Message:
    facts = {"Note": note if note != alert.title else "", "Owner": alert.owner}
    facts |= {
        "Suspect": (alert.cause or {}).get("sentence", ""),
        "Signal": SIGNALS.get(alert.signal, alert.signal),
        "Fleet": alert.fleet,
        "Tenant": alert.tenant,
    }
    if kind not in CALLS and kind != "repeated":
        facts = {name: facts[name] for name in ("Note", "Owner")}
    labels = {name: str(getattr(alert, name)) for name in ("severity", "signal", "fleet", "tenant")}
    heading = f"Alert {alert.pk} {(CALLS | FOLLOW_UPS)[kind]}"
    return Message(
        type=f"alert.{kind}",
        thread=f"alert:{alert.pk}",
        tenant=alert.tenant,
        heading=f"{alert.severity.capitalize()} · {heading}" if kind in CALLS else heading,
        text=line(alert.title),
        facts={name: value for name, value in facts.items() if value},
        url=settings.PUBLIC_URL + alert.path,
        data=msgspec.to_builtins(dict(AlertSerializer(alert).data), enc_hook=str),
        calls=kind in CALLS,
        incident=Incident(
            labels={"alert": str(alert.pk), **labels},
            opened_at=alert.opened_at,
            waiting_since=alert.waiting_since,
        ),
    )


def bare_follow_up(earlier: Message, alert: Alert, kind: str) -> Message:
    """For a channel that may no longer see the alert: what it knew, and the status."""
    return Message(
        type=f"alert.{kind}",
        thread=earlier.thread,
        tenant=earlier.tenant,
        heading=f"Alert {alert.pk} {FOLLOW_UPS[kind]}",
        text=earlier.text,
        url=earlier.url,
        data=earlier.data | {"status": str(alert.status)},
        incident=earlier.incident,
    )


def notice(
    type: str, *, thread: str, title: str, text: str, path: str, data: object, tenant: str
) -> Message:
    url = settings.PUBLIC_URL + path
    told = {"thread": thread, "title": title, "text": text, "tenant": tenant, "url": url}
    return Message(
        type=type,
        thread=thread,
        tenant=tenant,
        heading=title,
        text=text,
        url=url,
        data=told | {"data": data},
    )


def trial_message(channel: Channel, sender: str) -> Message:
    now, url = timezone.now(), f"{settings.PUBLIC_URL}/channels/{channel.name}"
    text = f"{sender} is testing the Sandwatch channel {channel.name}. Nothing is wrong."
    return Message(
        type=TEST,
        thread="test",
        heading="Test",
        text=text,
        url=url,
        data={"channel": channel.name, "text": text, "url": url},
        calls=True,
        incident=Incident(
            labels={"severity": "test", "signal": "test"}, opened_at=now, waiting_since=now
        ),
    )
