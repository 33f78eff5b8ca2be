"""One attempt at some of a channel's messages, and what it says of the channel's health."""

import asyncio
import json
import logging
from collections.abc import Sequence

from cryptography.fernet import InvalidToken
from django.utils import timezone

from runbooks.notifications.kinds.interface import Undelivered
from runbooks.notifications.kinds.registry import KINDS
from runbooks.notifications.kinds.text import clipped, line
from runbooks.notifications.messages import Message
from runbooks.notifications.models import Channel
from trust import keys
from trust.errors import Invalid
from trust.http.outbound import CallFailed, Door, open_door
from trust.text import MAX_NOTE_LENGTH, redacted_note

logger = logging.getLogger(__name__)


def attempt(channel: Channel, messages: Sequence[Message]) -> list[Undelivered | None]:
    """Touches no database, so any thread may call it."""

    async def send_all() -> list[Undelivered | None]:
        async with open_door() as door:
            return await asyncio.gather(*(_send(door, channel, each) for each in messages))

    failures = asyncio.run(send_all())
    for failure in filter(None, failures):
        # It may quote the receiver.
        cause = redacted_note("error", line(failure.cause)[:MAX_NOTE_LENGTH])
        failure.cause = clipped(cause, 300)
    return failures


def note_health(channel: Channel, failures: Sequence[Undelivered | None]) -> None:
    now, row = timezone.now(), Channel.objects.filter(pk=channel.pk)
    if None in failures:
        row.update(last_delivered_at=now)
    if failed := [failure for failure in failures if failure]:
        row.update(
            last_error=failed[-1].cause,
            failing_since=channel.failing_since or now,
            gone=any(failure.gone for failure in failed),
        )
    else:
        row.update(last_error="", failing_since=None, gone=False)


async def _send(door: Door, channel: Channel, message: Message) -> Undelivered | None:
    kind = KINDS[channel.kind]
    if why := kind.why_unavailable():
        return Undelivered(why)
    try:
        await kind.send(door, json.loads(keys.decrypt(channel.encrypted_config)), message)
    except Undelivered as failure:
        return failure
    except (CallFailed, Invalid) as error:
        return Undelivered(str(error))
    except InvalidToken:
        return Undelivered("its settings were encrypted with another key; enter them again")
    except Exception as error:  # One message must not take the others with it.
        logger.exception("Channel %s could not be served", channel.name)
        return Undelivered(f"{type(error).__name__}; the server's log has more")
    return None
