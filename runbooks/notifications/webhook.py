"""One attempt to deliver a message to a signed webhook."""

from dataclasses import dataclass
from datetime import timedelta

from runbooks.notifications.models import Notification
from trust import keys
from trust.http.outbound import CallFailed, Door
from trust.http.webhooks import post_signed, retry_after


@dataclass(frozen=True)
class Failure:
    cause: str
    retry: bool = True
    retry_after: timedelta = timedelta()


async def send(door: Door, notification: Notification) -> Failure | None:
    channel, body = notification.channel, notification.body.encode()
    url, secret = keys.decrypt(channel.encrypted_url), keys.decrypt(channel.encrypted_secret)
    try:
        reply = await post_signed(door, url, secret, notification.message_id.hex, body)
    except CallFailed as error:
        return Failure(str(error))
    if 200 <= reply.status < 300:
        return None
    return Failure(
        f"{channel.host} answered {reply.status}",
        retry=reply.status != 410,
        retry_after=retry_after(reply.headers),
    )
