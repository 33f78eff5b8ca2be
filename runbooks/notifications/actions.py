"""Adding and removing channels."""

from django.db import IntegrityError, transaction

from runbooks.notifications.models import Channel
from trust import keys
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Conflict, NotFound
from trust.http.outbound import checked_url
from trust.http.webhooks import new_secret
from trust.text import checked_name, redacted_note


@transaction.atomic
def add_webhook(actor: Actor, name: str, url: str) -> tuple[Channel, str]:
    """Return the channel and its signing secret, which is never shown again."""
    actor.require(Right.ADMINISTER, tenant="")
    secret = new_secret()
    try:
        channel = Channel.objects.create(
            name=checked_name("channel", name),
            host=redacted_note("host", checked_url(url).host or ""),
            encrypted_url=keys.encrypt(url),
            encrypted_secret=keys.encrypt(secret),
        )
    except IntegrityError:
        raise Conflict(f"A channel named {name} exists already.") from None
    record(actor, "channel.added", name, host=channel.host)
    return channel, secret


@transaction.atomic
def remove_channel(actor: Actor, name: str) -> None:
    """Its undelivered messages go with it."""
    actor.require(Right.ADMINISTER, tenant="")
    removed, _ = Channel.objects.filter(name=checked_name("channel", name)).delete()
    if not removed:
        raise NotFound(f"There is no channel named {name}.")
    record(actor, "channel.removed", name)
