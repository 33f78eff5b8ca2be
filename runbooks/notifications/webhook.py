"""One attempt to deliver a message, signed as Standard Webhooks 1.0 says."""

import base64
import hmac
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone
from django.utils.http import parse_http_date_safe

from runbooks.notifications.models import Notification
from trust import keys
from trust.http.outbound import CallFailed, Door

TIMEOUT_SECONDS = 15
_SECRET_PREFIX = "whsec_"


@dataclass(frozen=True)
class Failure:
    cause: str
    retry: bool = True
    retry_after: timedelta = timedelta()


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


async def send(door: Door, notification: Notification) -> Failure | None:
    channel, body = notification.channel, notification.body.encode()
    headers = _headers(keys.decrypt(channel.encrypted_secret), notification.message_id.hex, body)
    try:
        reply = await door.post(
            keys.decrypt(channel.encrypted_url), body, headers, seconds=TIMEOUT_SECONDS
        )
    except CallFailed as error:
        return Failure(str(error))
    if 200 <= reply.status < 300:
        return None
    return Failure(
        f"{channel.host} answered {reply.status}",
        retry=reply.status != 410,
        retry_after=_retry_after(reply.headers),
    )


def _headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = int(timezone.now().timestamp())
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"msg_{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "webhook-id": f"msg_{message_id}",
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _retry_after(headers: Mapping[str, str]) -> timedelta:
    value = headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return timedelta(seconds=int(value[:9]))
    until = parse_http_date_safe(value)
    return timedelta(seconds=until - timezone.now().timestamp() if until else 0)
