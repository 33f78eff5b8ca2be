"""Calls signed as Standard Webhooks 1.0 says, and when to try them again."""

import base64
import hmac
import random
import secrets
from collections.abc import Mapping
from datetime import timedelta

from django.utils import timezone
from django.utils.http import parse_http_date_safe

from trust.http.outbound import Door, Reply

TIMEOUT_SECONDS = 15
FIRST_PAUSE = timedelta(seconds=2)
LONGEST_PAUSE = timedelta(minutes=10)
LONGEST_RETRY_AFTER = timedelta(hours=1)
_SECRET_PREFIX = "whsec_"


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signing_key(secret: str) -> bytes:
    """Raises ValueError, with a message that does not quote the secret."""
    try:
        key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX), validate=True)
    except ValueError:
        key = b""
    if not 24 <= len(key) <= 64:
        raise ValueError(f"a secret is {_SECRET_PREFIX} and then 24 to 64 bytes in base64")
    return key


async def post_signed(door: Door, url: str, secret: str, message_id: str, body: bytes) -> Reply:
    """`message_id` is the same on every attempt, so that the receiver can drop repeats."""
    timestamp = int(timezone.now().timestamp())
    signed = f"msg_{message_id}.{timestamp}.".encode() + body
    signature = hmac.digest(signing_key(secret), signed, "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": f"msg_{message_id}",
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    return await door.post(url, body, headers, seconds=TIMEOUT_SECONDS)


def retry_after(headers: Mapping[str, str]) -> timedelta:
    value = headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return timedelta(seconds=int(value[:9]))
    until = parse_http_date_safe(value)
    return timedelta(seconds=until - timezone.now().timestamp() if until else 0)


def pause_after(attempts: int, asked: timedelta) -> timedelta:
    """`asked` is what the receiver's Retry-After said."""
    pause = min(FIRST_PAUSE * (1 << min(attempts - 1, 16)), LONGEST_PAUSE) * random.uniform(0.75, 1)
    return max(pause, min(asked, LONGEST_RETRY_AFTER))
