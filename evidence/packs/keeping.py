"""Where a finished pack waits: in PostgreSQL, for any node to serve, or else in the data folder."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import BinaryIO

from asgiref.sync import sync_to_async
from django.db import connection
from django.db.models import F, Q
from django.utils import timezone

from evidence.packs.models import LIFETIME, Pack, PackPart, packs_folder
from trust.errors import Conflict

PART_BYTES = 1 << 20


def keep(pack: Pack, draft: Path, on_progress: Callable[[], None]) -> None:
    if connection.vendor != "postgresql":
        draft.replace(pack.file)
        return
    with draft.open("rb") as file:
        for number, data in enumerate(iter(lambda: file.read(PART_BYTES), b"")):
            PackPart.objects.create(pack=pack, attempt=pack.attempts, number=number, data=data)
            on_progress()


def contents(pack: Pack) -> AsyncIterator[bytes]:
    """Django would gather a plain iterator in memory before sending any of it."""
    parts = pack.parts.filter(attempt=pack.attempts).order_by("number")
    if ids := list(parts.values_list("pk", flat=True)):
        return _from_parts(ids)
    try:
        return _from_file(pack.file.open("rb"))
    except FileNotFoundError:
        raise Conflict(f"The file of pack {pack.pk} is gone; export it again.") from None


def clear_out() -> None:
    """Drop what has expired, what a killed worker left, and what a restore has forgotten."""
    wanted = Q(pack__status__in=(Pack.Status.RUNNING, Pack.Status.READY))
    if (parts := PackPart.objects.exclude(wanted & Q(attempt=F("pack__attempts")))).exists():
        parts.delete()
    now = timezone.now()
    for path in packs_folder().glob("*"):
        life = LIFETIME + timedelta(days=1) if path.suffix == ".zip" else timedelta(days=1)
        with suppress(FileNotFoundError):
            if datetime.fromtimestamp(path.stat().st_mtime, UTC) < now - life:
                path.unlink()


async def _from_file(file: BinaryIO) -> AsyncIterator[bytes]:
    with file:
        while chunk := await sync_to_async(file.read, thread_sensitive=False)(PART_BYTES):
            yield chunk


async def _from_parts(ids: list[int]) -> AsyncIterator[bytes]:
    for part in ids:
        yield await sync_to_async(_read_part)(part)


def _read_part(part: int) -> bytes:
    data = bytes(PackPart.objects.get(pk=part).data)
    if not connection.in_atomic_block:
        connection.close()  # A slow download must not hold one of the pool's connections.
    return data
