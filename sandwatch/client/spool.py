"""Redacted events that wait to be shipped: on disk, or in memory while the disk refuses them."""

import logging
import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sandwatch.client import files
from sandwatch.client.slots import Slot

BATCH_BYTES = 512 * 1024
MAX_MEMORY_BYTES = 4 * 1024 * 1024

logger = logging.getLogger("sandwatch.client")


@dataclass(frozen=True)
class Batch:
    lines: list[bytes]
    # None for lines from memory.
    segment: Path | None = None
    # Events of the segment that cannot be read, such as a last line that a crash cut short.
    damaged: int = 0


class Spool:
    """When it is full, new events are dropped: a flood cannot erase what came before it."""

    def __init__(self, slot: Slot | None, max_bytes: int) -> None:
        self._slot = slot
        self._max_bytes = max_bytes
        # Re-entrant, as the host may emit from a signal handler.
        self._lock = threading.RLock()
        # The size of each file, oldest first.
        self._segments = _segments_in(slot.path) if slot else {}
        self._number = max((int(path.stem) for path in self._segments), default=0)
        self._open: Path | None = None
        self._unsynced: set[Path] = set()
        self._memory: list[bytes] = []
        self._disk_bytes, self._memory_bytes = sum(self._segments.values()), 0
        self.dropped = slot.lost if slot else 0

    def append(self, line: bytes) -> None:
        with self._lock:
            fits = self._disk_bytes + self._memory_bytes + len(line) <= self._max_bytes
            if not (fits and (self._write(line) or self._hold(line))):
                self.count_dropped(1)

    def count_dropped(self, count: int) -> None:
        with self._lock:
            if count and not self.dropped:
                logger.warning("Events are being dropped; the console will be told how many")
            self.dropped += count
            self._update_ledger()

    def append_drop_report(self, line: bytes, count: int) -> bool:
        """The report takes the place of the count, whatever the bound, if the disk takes it."""
        with self._lock:
            if written := self._write(line):
                self.count_dropped(-count)
            return written

    def seal(self) -> list[Path]:
        """Return all segments; later events go to a new one."""
        with self._lock:
            self._open = None
            return list(self._segments)

    def closed_segments(self) -> list[Path]:
        with self._lock:
            return [path for path in self._segments if path != self._open]

    def read(self, segment: Path) -> Batch:
        try:
            *lines, rest = segment.read_bytes().split(b"\n")
        except FileNotFoundError:
            return Batch([], segment, damaged=bool(self._segments[segment]))
        return Batch([line + b"\n" for line in lines], segment, damaged=bool(rest))

    def in_memory(self) -> Batch:
        with self._lock:
            return Batch(list(self._memory))

    def remove(self, batch: Batch) -> None:
        if batch.segment:
            with suppress(OSError):
                batch.segment.unlink()
        with self._lock:
            if batch.segment:
                self._disk_bytes -= self._segments.pop(batch.segment)
            else:
                del self._memory[: len(batch.lines)]
                self._memory_bytes -= sum(map(len, batch.lines))
            self.count_dropped(batch.damaged)

    def sync(self) -> None:
        """A written event survives its process at once, and a power cut after this."""
        with self._lock:
            paths, self._unsynced = self._unsynced, set()
        for path in paths:
            with suppress(OSError):
                files.sync(path)

    def _write(self, line: bytes) -> bool:
        if self._slot is None:
            return False
        if self._open is None or self._segments[self._open] >= BATCH_BYTES:
            self._number += 1
            self._open = self._slot.path / f"{self._number:012}.ndjson"
            self._segments[self._open] = 0
            self._unsynced.add(self._slot.path)
        path = self._open
        try:
            with open(path, "ab", buffering=0, opener=files.private) as file:
                if file.write(line) != len(line):
                    os.ftruncate(file.fileno(), self._segments[path])
                    return False
        except OSError:
            return False
        self._segments[path] += len(line)
        self._disk_bytes += len(line)
        self._unsynced.add(path)
        return True

    def _hold(self, line: bytes) -> bool:
        if self._memory_bytes + len(line) > MAX_MEMORY_BYTES:
            return False
        self._memory.append(line)
        self._memory_bytes += len(line)
        self._update_ledger()
        return True

    def _update_ledger(self) -> None:
        if self._slot:
            # What is only in memory is lost if this process ends now.
            self._slot.lost = self.dropped + len(self._memory)
            self._unsynced.add(self._slot.path / "ledger")


def _segments_in(folder: Path) -> dict[Path, int]:
    paths = sorted(path for path in folder.glob("*.ndjson") if path.stem.isdecimal())
    return {path: path.stat().st_size for path in paths}
