"""Adding a channel, and one channel's settings and messages."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, page
from console.pages.channels.channels import Shown
from console.pages.forms import listed, typed, whole_number
from console.pages.paging import newest_first
from runbooks.alerts.signals import SIGNALS
from runbooks.notifications.actions import add_channel, change_channel
from runbooks.notifications.kinds.interface import Kind
from runbooks.notifications.kinds.registry import KINDS
from runbooks.notifications.messages import TOPICS
from runbooks.notifications.models import Channel
from runbooks.notifications.queries import get_channel, list_messages
from runbooks.notifications.routing import LONGEST_WAIT_MINUTES, Routing, routing_of
from trust.actors import Actor, Right
from trust.errors import Invalid, NotFound


@page(*READ_AND_WRITE)
def new(request: HttpRequest, actor: Actor, kind: str) -> HttpResponse:
    actor.require(Right.ADMINISTER, tenant="")
    if kind not in KINDS:
        raise NotFound("There is no such kind of channel.")
    attempt, chosen = Attempt(), KINDS[kind]
    routing = Routing(topics=chosen.topics)
    if request.method == "POST":
        with attempt.catching():
            routing, options = _typed_routing(request), _typed_options(request, chosen)
            _require_a_topic(routing)
            added = add_channel(actor, typed(request, "name"), kind, options, routing)
            return _saved(request, *added)
    context = _form(request, chosen, routing, {}) | {"attempt": attempt}
    return render(request, "pages/channels/new.html", context, status=attempt.status)


@page(*READ_AND_WRITE)
def channel(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    attempt, shown = Attempt(), Shown(get_channel(actor, name))
    routing = routing_of(shown.channel)
    if request.method == "POST":
        with attempt.catching():
            routing, options = _typed_routing(request), _typed_options(request, shown.kind)
            _require_a_topic(routing)
            is_same = options == shown.channel.options
            return _saved(
                request, *change_channel(actor, name, routing, {} if is_same else options)
            )
    context = _form(request, shown.kind, routing, shown.channel.options) | {
        "attempt": attempt,
        "shown": shown,
        "channel": shown.channel,
        "sent": newest_first(request, list_messages(actor, name)),
        "refresh_seconds": 5,
    }
    return render(request, "pages/channels/channel.html", context, status=attempt.status)


def _saved(request: HttpRequest, channel: Channel, secret: str) -> HttpResponse:
    if secret:
        return render(request, "pages/channels/secret.html", {"channel": channel, "secret": secret})
    messages.success(request, f"Saved {channel.name}. Send a test to see that it works.")
    return redirect("channel", channel.name)


def _form(
    request: HttpRequest, kind: Kind, routing: Routing, values: dict[str, str]
) -> dict[str, object]:
    """A refused form comes back with all that was typed, but for the secrets."""
    values = values | _typed_options(request, kind)
    return {
        "kind": kind,
        "options": [(each, "" if each.secret else values.get(each.name)) for each in kind.options],
        "routing": routing,
        "tenants": ", ".join(routing.tenants),
        "topics": {topic: TOPICS[topic] for topic in kind.topics},
        "signals": SIGNALS,
        "longest_wait": LONGEST_WAIT_MINUTES,
    }


def _typed_options(request: HttpRequest, kind: Kind) -> dict[str, str]:
    return {each.name: text for each in kind.options if (text := typed(request, each.name))}


def _typed_routing(request: HttpRequest) -> Routing:
    return Routing(
        topics=request.POST.getlist("topics"),
        tenants=listed(typed(request, "tenants")),
        severities=listed(typed(request, "severity")),
        signals=request.POST.getlist("signals"),
        after_minutes=whole_number(request.POST, "after_minutes") or 0,
    )


def _require_a_topic(routing: Routing) -> None:
    """To a routing no topic means all, which nobody who clears every box intends."""
    if not routing.topics:
        raise Invalid("Choose at least one thing for it to receive.")
