"""Adding, changing, testing and removing channels."""

import json
from dataclasses import asdict

from django.db import IntegrityError, transaction
from django.utils import timezone

from runbooks.notifications.kinds.interface import Config
from runbooks.notifications.kinds.registry import KINDS, kind_named
from runbooks.notifications.models import Channel, Notification, Subscription
from runbooks.notifications.queries import get_channel
from runbooks.notifications.routing import ROUTING_FIELDS, Routing
from runbooks.notifications.sending import attempt, note_health
from runbooks.notifications.wording import trial_message
from trust import keys
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Conflict, Invalid
from trust.http.webhooks import new_secret
from trust.text import checked_name


@transaction.atomic
def add_channel(
    actor: Actor, name: str, kind: str, options: Config, routing: Routing | None = None
) -> tuple[Channel, str]:
    """Return the channel and, for a webhook, its signing secret, which is never shown again."""
    actor.require(Right.ADMINISTER, tenant="")
    terms = asdict((routing or Routing()).checked(kind_named(kind)))
    channel = Channel(name=checked_name("channel", name), kind=kind, **terms)
    secret = _configure(channel, options)
    try:
        channel.save()
    except IntegrityError:
        raise Conflict(f"A channel named {name} exists already.") from None
    record(actor, "channel.added", name, kind=kind, host=channel.host, **channel.options, **terms)
    return channel, secret


@transaction.atomic
def change_channel(
    actor: Actor, name: str, routing: Routing, options: Config | None = None
) -> tuple[Channel, str]:
    """Options are replaced all together, or a kept secret could be sent to a new address."""
    channel = get_channel(actor, name)
    terms = asdict(routing.checked(KINDS[channel.kind]))
    for field, value in terms.items():
        setattr(channel, field, value)
    secret = _configure(channel, options) if options else ""
    channel.save(update_fields=[*ROUTING_FIELDS, "host", "options", "encrypted_config"])
    _withhold_other_tenants(channel)
    if options:
        _resume(channel)
        record(actor, "channel.redirected", name, host=channel.host, **channel.options, **terms)
    else:
        record(actor, "channel.rerouted", name, **terms)
    return channel, secret


def try_channel(actor: Actor, name: str) -> str:
    """Send a test now, past the outbox. Say why it failed; "" if it was delivered."""
    channel = get_channel(actor, name)
    message = trial_message(channel, actor.label)
    [failure] = attempt(channel, [message])
    error = failure.cause if failure else ""
    with transaction.atomic():
        note_health(get_channel(actor, name), [failure])
        Notification.objects.create(
            channel=channel,
            thread=message.thread,
            body=message.encoded(),
            attempts=1,
            due_at=None,
            delivered_at=None if failure else timezone.now(),
            error=error,
        )
        if channel.last_error and not failure:
            _resume(channel)
        record(actor, "channel.tested", name, error=error)
    return error


@transaction.atomic
def remove_channel(actor: Actor, name: str) -> None:
    """Its undelivered messages go with it."""
    get_channel(actor, name).delete()
    record(actor, "channel.removed", name)


def _configure(channel: Channel, given: Config) -> str:
    kind = KINDS[channel.kind]
    if why := kind.why_unavailable():
        raise Invalid(why)
    config = {each.name: given.get(each.name, "").strip() or each.default for each in kind.options}
    if set(given) - set(config):
        raise Invalid(f"{kind.label} takes only {', '.join(config)}.")
    if missing := [name for name, value in config.items() if not value]:
        raise Invalid(f"{kind.label} needs {', '.join(missing)}.")
    channel.host = kind.check(config)
    channel.options = {each.name: config[each.name] for each in kind.options if not each.secret}
    if kind.signs:
        config["secret"] = new_secret()
    channel.encrypted_config = keys.encrypt(json.dumps(config))
    return config.get("secret", "")


def _resume(channel: Channel) -> None:
    Channel.objects.filter(pk=channel.pk).update(gone=False, paused_until=None)
    Notification.objects.filter(channel=channel).exclude(due_at=None).update(due_at=timezone.now())


def _withhold_other_tenants(channel: Channel) -> None:
    for told in Subscription.objects.filter(channel=channel):
        if not channel.covers(told.message.tenant):
            told.delete()
    waiting = Notification.objects.filter(channel=channel).exclude(due_at=None)
    others = [each.pk for each in waiting if not channel.covers(each.message.tenant)]
    waiting.filter(pk__in=others).update(due_at=None, error="withheld, as the tenants changed")
