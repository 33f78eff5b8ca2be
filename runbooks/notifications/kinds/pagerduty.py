"""PagerDuty's Events API v2."""

import re
from datetime import timedelta

import msgspec
from django.conf import settings

from runbooks.notifications.kinds.interface import Config, Kind, Option
from runbooks.notifications.kinds.posting import host_of, post_json, require_success
from runbooks.notifications.kinds.text import clipped, install_id, line
from runbooks.notifications.messages import TEST, Incident, Message
from trust.errors import Invalid
from trust.http.outbound import Door

_SEVERITIES = {"page": "critical", "ticket": "warning"}
_SUMMARY = 1024


class _Refusal(msgspec.Struct):
    errors: list[str]


def _check(config: Config) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{32}", config["routing_key"]):
        raise Invalid("A PagerDuty routing key has 32 letters and digits.")
    return host_of(config)


def _dedup_key(message: Message, incident: Incident) -> str:
    """An acknowledged incident pages nobody again, so each wait for a person has its own key."""
    return f"sandwatch:{install_id()}:{message.thread}:{incident.waiting_since:%Y%m%dT%H%M%S%f}"


def _trigger(message: Message, incident: Incident) -> dict[str, object]:
    facts = {name: clipped(line(value), 4000) for name, value in message.facts.items()}
    return {
        "payload": {
            "summary": clipped(line(message.text), _SUMMARY),
            "source": settings.PUBLIC_URL,
            "severity": _SEVERITIES.get(incident.labels["severity"], "info"),
            "timestamp": message.timestamp,
            "class": incident.labels["signal"],
            "custom_details": {"Why now": message.heading, **facts},
        },
        "client": "Sandwatch",
        "client_url": message.url,
        "links": [{"href": message.url, "text": "Open in Sandwatch"}],
    }


async def _enqueue(door: Door, config: Config, action: str, key: str, **more: object) -> None:
    event = {"routing_key": config["routing_key"], "event_action": action, "dedup_key": key}
    reply = await post_json(door, config["url"], event | more)
    try:
        detail = "; ".join(msgspec.json.decode(reply.body, type=_Refusal).errors)
    except ValueError:
        detail = ""
    detail = detail.replace(config["routing_key"], "…")
    require_success(config, reply, detail=detail, throttled_for=timedelta(minutes=2))


async def _send(door: Door, config: Config, message: Message) -> None:
    assert message.incident
    key = _dedup_key(message, message.incident)
    if not message.calls:
        await _enqueue(door, config, "resolve" if message.resolves else "acknowledge", key)
        return
    await _enqueue(door, config, "trigger", key, **_trigger(message, message.incident))
    if message.type == TEST:
        await _enqueue(door, config, "resolve", key)
    elif message.former and (former := _dedup_key(message, message.former)) != key:
        await _enqueue(door, config, "resolve", former)


KIND = Kind(
    name="pagerduty",
    label="PagerDuty",
    icon="siren",
    summary="Incidents that are triggered, acknowledged and resolved with the alert",
    options=(
        Option("routing_key", "Routing key", "Of a service's Events API v2 integration."),
        Option(
            "url",
            "Events URL",
            "For an account in the EU, the host is events.eu.pagerduty.com.",
            default="https://events.pagerduty.com/v2/enqueue",
        ),
    ),
    check=_check,
    send=_send,
    topics=("alerts",),
    follows=("alert.acknowledged", "alert.silenced", "alert.resolved"),
)
