"""Prometheus Alertmanager's API v2."""

from datetime import datetime, timedelta

from django.utils import timezone

from runbooks.notifications.kinds.interface import Config, Kind, Option
from runbooks.notifications.kinds.posting import host_of, post_json, require_success
from runbooks.notifications.kinds.text import fact_lines, install_id, line
from runbooks.notifications.messages import TEST, Incident, Message
from trust.http.outbound import Door, checked_url

# Alertmanager resolves what is not sent again by then. A restart must not pass for a recovery.
LASTS = timedelta(hours=1)
# Longer than the default `group_wait`, so that a test reaches a person.
_TEST_LASTS = timedelta(minutes=2)
_PATH = "/api/v2/alerts"


def _alert(message: Message, incident: Incident, ends_at: datetime) -> dict[str, object]:
    words = incident.labels["signal"].title().replace("_", "")
    return {
        "labels": {"alertname": f"Sandwatch{words}", "install": install_id(), **incident.labels},
        "annotations": {
            "summary": line(message.text),
            "description": "\n".join(fact_lines(message)),
        },
        "startsAt": min(incident.opened_at, ends_at),
        "endsAt": ends_at,
        "generatorURL": message.url,
    }


async def _send(door: Door, config: Config, message: Message) -> None:
    assert message.incident
    lasts = _TEST_LASTS if message.type == TEST else LASTS
    ends_at = message.timestamp if message.resolves else timezone.now() + lasts
    alerts = [_alert(message, message.incident, ends_at)]
    # Labels are an alert's identity, so one whose labels have changed has to be ended.
    if message.former and message.former.labels != message.incident.labels:
        alerts.append(_alert(message, message.former, message.timestamp) | {"annotations": {}})
    url = checked_url(config["url"])
    url = url.with_path(url.path.rstrip("/").removesuffix(_PATH) + _PATH, keep_query=True)
    require_success(config, await post_json(door, str(url), alerts))


KIND = Kind(
    name="alertmanager",
    label="Alertmanager",
    icon="route",
    summary="Alerts that fire until they are resolved here",
    options=(Option("url", "URL", "Of one instance. Add a channel for each of a cluster's."),),
    check=host_of,
    send=_send,
    topics=("alerts",),
    repeat_every=timedelta(minutes=1),
)
