"""When each token was last used. No request waits for that write, or fails with it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from trust.tokens.models import Token

SAVE_SECONDS = 15
PRECISION = timedelta(minutes=1)
_BATCH = 500

_used: set[int] = set()


def note_use(token: Token) -> None:
    if token.last_used_at is None or token.last_used_at + PRECISION <= timezone.now():
        _used.add(token.pk)


def save_uses() -> None:
    while ids := [_used.pop() for _ in range(min(len(_used), _BATCH))]:
        with transaction.atomic():
            # Never waiting for a row, so that two nodes cannot deadlock.
            free = Token.objects.select_for_update(skip_locked=True, no_key=True).filter(pk__in=ids)
            found = list(free.values_list("pk", flat=True))
            Token.objects.filter(pk__in=found).update(last_used_at=timezone.now())


@asynccontextmanager
async def keep_saving_uses() -> AsyncIterator[None]:
    """Runs beside the routes in each web process."""

    async def repeat() -> None:
        while True:
            await asyncio.sleep(SAVE_SECONDS)
            await asyncio.to_thread(_try_saving)

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        task.cancel()


def _try_saving() -> None:
    """A use that is lost here is noted again at the token's next."""
    with suppress(DatabaseError):
        try:
            save_uses()
        finally:
            connection.close()
