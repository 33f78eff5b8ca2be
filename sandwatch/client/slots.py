"""Each process that shares a folder locks one numbered part of it for as long as it lives.

The kernel frees the lock of a process that dies, so the next one finds what it left behind.
"""

import fcntl
import itertools
import logging
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from sandwatch.client import files

# Of the ledger and the segments. It rises when an earlier client would misread them.
FORMAT = 1

# The ledger holds a count and an instance, and is written in place: that needs no free space.
_COUNT_BYTES = 20
_INSTANCE_BYTES = 64

logger = logging.getLogger("sandwatch.client")


class LaterFormat(OSError):
    pass


class Slot:
    def __init__(self, path: Path) -> None:
        """Raises BlockingIOError if another process has it, and LaterFormat if it is not ours."""
        self.path = path
        files.make_folder(path)
        self._ledger = files.private(str(path / "ledger"), os.O_RDWR | os.O_CREAT)
        try:
            fcntl.flock(self._ledger, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _check_format(path)
            content = os.pread(self._ledger, _COUNT_BYTES + _INSTANCE_BYTES, 0)
        except OSError:
            os.close(self._ledger)
            raise
        count, instance = content[:_COUNT_BYTES].strip(), content[_COUNT_BYTES:].strip()
        self._instance = instance.decode() if re.fullmatch(rb"\w+", instance) else None
        self.lost = int(count) if count.isdigit() else 0

    @property
    def lost(self) -> int:
        """Events that nobody has been told of, and that are in no file."""
        return self._lost

    @lost.setter
    def lost(self, count: int) -> None:
        self._lost = count
        self._write(str(count).ljust(_COUNT_BYTES), 0)

    @property
    def instance(self) -> str | None:
        """The last to enrol from here, unless it has said goodbye."""
        return self._instance

    @instance.setter
    def instance(self, instance: str | None) -> None:
        self._instance = instance
        self._write((instance or "").ljust(_INSTANCE_BYTES), _COUNT_BYTES)

    def release(self) -> None:
        # Explicitly, since a forked child may have a copy of the descriptor.
        with suppress(OSError, ValueError):
            fcntl.flock(self._ledger, fcntl.LOCK_UN)
        self.disown()

    def disown(self) -> None:
        """Close this process's descriptor, which in a forked child leaves the parent its lock."""
        ledger, self._ledger = self._ledger, -1
        with suppress(OSError):
            os.close(ledger)

    def _write(self, text: str, offset: int) -> None:
        with suppress(OSError):
            os.pwrite(self._ledger, text.encode(), offset)


def claim_slot(folder: Path) -> Slot:
    files.make_folder(folder)
    numbers = itertools.count()
    while True:
        with suppress(BlockingIOError, LaterFormat):
            return Slot(folder / "spool" / str(next(numbers)))


def abandoned_slots(folder: Path) -> Iterator[Slot]:
    """Lock each in turn; the caller releases it."""
    try:
        paths = sorted((folder / "spool").iterdir())
    except OSError:
        return
    for path in paths:
        try:
            slot = Slot(path)
        except OSError:
            continue
        yield slot


def _check_format(slot: Path) -> None:
    try:
        found = (slot / "format").read_bytes().strip()
    except FileNotFoundError:
        with suppress(OSError):  # On a full disk, the slot is still of use.
            files.replace(slot / "format", b"%d\n" % FORMAT)
        return
    if found.isdigit() and int(found) > FORMAT:
        _warn_once(slot, int(found))
        raise LaterFormat


@cache
def _warn_once(slot: Path, found: int) -> None:
    logger.warning(
        "The spool %s was written by a newer Sandwatch client (format %d; this one knows %d). "
        "Its events are left there until that client runs again",
        *(slot, found, FORMAT),
    )
