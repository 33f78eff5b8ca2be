"""Standard Webhooks 1.0."""

import msgspec

from runbooks.notifications.kinds.interface import Config, Kind, Option
from runbooks.notifications.kinds.posting import host_of, require_success
from runbooks.notifications.messages import Message
from trust.http.outbound import Door
from trust.http.webhooks import post_signed


def payload_of(message: Message) -> bytes:
    payload = {"type": message.type, "timestamp": message.timestamp, "data": message.data}
    return msgspec.json.encode(payload)


async def _send(door: Door, config: Config, message: Message) -> None:
    body = payload_of(message)
    reply = await post_signed(door, config["url"], config["secret"], message.id.hex, body)
    require_success(config, reply, final=())


KIND = Kind(
    name="webhook",
    label="Webhook",
    icon="link",
    summary="Signed JSON that any Standard Webhooks library verifies",
    options=(Option("url", "URL", "Each message is a POST to it."),),
    check=host_of,
    send=_send,
    signs=True,
)
