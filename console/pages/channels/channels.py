"""Every channel and its health."""

from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import button, page
from runbooks.alerts.models import Severity
from runbooks.notifications.actions import remove_channel, try_channel
from runbooks.notifications.kinds.interface import Kind
from runbooks.notifications.kinds.registry import KINDS
from runbooks.notifications.models import Channel
from runbooks.notifications.queries import heartbeat_status, list_channels
from runbooks.notifications.routing import in_words
from trust.actors import Actor
from trust.errors import Conflict


@dataclass(frozen=True)
class Shown:
    channel: Channel

    @property
    def kind(self) -> Kind:
        return KINDS[self.channel.kind]

    @property
    def destination(self) -> str:
        return ", ".join(self.channel.options.values()) or self.channel.host

    @property
    def routing(self) -> str:
        return in_words(self.channel)


@page()
def channels(request: HttpRequest, actor: Actor) -> HttpResponse:
    found = list(list_channels(actor))
    context = {
        "channels": list(map(Shown, found)),
        "has_gap": bool(found) and not any(map(_takes_every_page, found)),
        "kinds": KINDS.values(),
        "heartbeat": heartbeat_status(actor),
        "refresh_seconds": 5,
    }
    return render(request, "pages/channels/channels.html", context)


@button
def test(request: HttpRequest, actor: Actor, name: str) -> str:
    if error := try_channel(actor, name):
        raise Conflict(f"The test was not delivered to {name}: {error}")
    return f"The test was delivered to {name}."


@page("POST")
def remove(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    remove_channel(actor, name)
    messages.success(request, f"Removed {name}.")
    return redirect("channels")


def _takes_every_page(channel: Channel) -> bool:
    is_limited = channel.tenants or channel.signals or channel.severities == [Severity.TICKET]
    return "alerts" in channel.topics and not is_limited
