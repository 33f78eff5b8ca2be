"""Tells an outside service that Sandwatch is working, so that its silence raises an alarm."""

import asyncio
import logging

from django.conf import settings
from django.utils import timezone

from runbooks.detection.coverage import stopped_since
from runbooks.detection.models import Watch
from runbooks.notifications.kinds.interface import Undelivered
from runbooks.notifications.kinds.posting import post_json, require_success
from runbooks.notifications.models import Heartbeat
from trust.http.outbound import CallFailed, open_door

logger = logging.getLogger(__name__)


def beat() -> None:
    """Safe to repeat, and to run in two workers at once."""
    if not settings.HEARTBEAT_URL:
        return
    error = _why_held_back() or asyncio.run(_ping(settings.HEARTBEAT_URL))
    if error:
        logger.warning("No heartbeat was sent: %s", error)
    sent = {} if error else {"sent_at": timezone.now()}
    Heartbeat.objects.update_or_create({"error": error, **sent}, pk=1)


def _why_held_back() -> str:
    if not Watch.objects.exclude(judged_at=None).exists():
        return "the detectors have had no fleet to watch yet"
    return "the detectors have stopped" if stopped_since() else ""


async def _ping(url: str) -> str:
    """Say why it failed."""
    try:
        async with open_door() as door:
            require_success({"url": url}, await post_json(door, url, {"status": "ok"}))
    except CallFailed as error:
        return str(error)
    except Undelivered as failure:
        return failure.cause
    return ""
