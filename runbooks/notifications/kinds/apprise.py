"""The services that Apprise knows.

Apprise makes its own connections, so a channel only names one of the operator's addresses.
"""

import asyncio

from django.conf import settings

from runbooks.notifications.kinds.interface import Config, Kind, Option, Undelivered
from runbooks.notifications.kinds.text import body_of, clipped, line
from runbooks.notifications.messages import Message
from trust.errors import Invalid
from trust.http.outbound import Door

# Services differ in what makes a mention, a tag or a link, so the signs for all are broken up.
_DEFUSED = str.maketrans({"<": "\u2039", ">": "\u203a", "@": "@\u200b", "]": "]\u200b"})


def _why_unavailable() -> str:
    if settings.APPRISE_URLS:
        return ""
    return "Apprise needs a SANDWATCH_APPRISE_URL_<NAME> in the server's settings."


def _address(config: Config) -> str:
    if address := settings.APPRISE_URLS.get(config["service"].lower()):
        return address
    known = ", ".join(sorted(settings.APPRISE_URLS))
    raise Invalid(f"No SANDWATCH_APPRISE_URL_<NAME> has that name; the server has {known}.")


def _check(config: Config) -> str:
    # Loading its plugins is slow, and most installs never need them.
    from apprise import Apprise

    if (service := Apprise.instantiate(_address(config))) is None:
        raise Invalid(f"Apprise cannot read SANDWATCH_APPRISE_URL_{config['service'].upper()}.")
    return str(service.service_name)


def _notify(config: Config, message: Message) -> None:
    from apprise import Apprise, NotifyFormat, NotifyType

    service, tone = _check(config), NotifyType.SUCCESS if message.resolves else NotifyType.INFO
    if message.calls and message.incident:
        tones = {"page": NotifyType.FAILURE, "ticket": NotifyType.WARNING}
        tone = tones.get(message.incident.labels["severity"], tone)
    # The link comes first, since some services cut a long message short.
    if not Apprise(_address(config)).notify(
        title=clipped(line(message.heading), 200).translate(_DEFUSED),
        body=f"{message.url}\n{clipped(body_of(message), 1500).translate(_DEFUSED)}",
        notify_type=tone,
        body_format=NotifyFormat.TEXT,
    ):
        raise Undelivered(f"Apprise could not deliver to {service}; the server's log says why")


async def _send(door: Door, config: Config, message: Message) -> None:
    await asyncio.to_thread(_notify, config, message)


KIND = Kind(
    name="apprise",
    label="Apprise",
    icon="bell",
    summary="Teams, Discord, Telegram, ntfy, SMS and many more",
    options=(
        Option("service", "Service", "The NAME in a SANDWATCH_APPRISE_URL_<NAME>.", secret=False),
    ),
    check=_check,
    send=_send,
    why_unavailable=_why_unavailable,
    topics=("alerts", "approvals", "reviews"),
)
