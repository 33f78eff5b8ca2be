"""Reads the lines that are added to a log, through rotation and restarts."""

import hashlib
import os
import re
from pathlib import Path
from typing import BinaryIO, NamedTuple

from msgspec import Struct

from sandwatch.events import MAX_EVENT_BYTES

BATCH_BYTES = 1024 * 1024
# A file is known by its first bytes, since names move and inode numbers are used again.
_HEAD_BYTES = 1024
# Longer than any record that the console takes, so that it rejects what is cut here.
_MAX_LINE_BYTES = 2 * MAX_EVENT_BYTES
# A container runtime's mark on a line whose rest follows.
_UNFINISHED = re.compile(rb"\S+ std(?:out|err) P ")
_ZEROS_BYTES = 64 * 1024
_COMPRESSED = (".gz", ".zst", ".xz", ".bz2", ".zip")


class Position(Struct, frozen=True):
    """How far a file has been sent. It holds nothing of the file's text."""

    offset: int = 0
    head: str = ""


class Line(NamedTuple):
    offset: int
    text: bytes


class Follower:
    """`read` gives the same lines until `position` is moved past them."""

    def __init__(self, path: Path, position: Position) -> None:
        self._path, self.position = path, position
        self._file: BinaryIO | None = None
        self._end = position.offset
        # Set when a log was rotated out of reach before all of it had been seen.
        self.lost_track = False

    def read(self, to_the_end: bool = False) -> list[Line]:
        """`to_the_end` takes a last line that has no line feed yet."""
        while self._open():
            assert self._file
            # Asked first, so that what is written just before a rotation is still read.
            successor = self._successor(self._file)
            lines = self._lines(self._file, to_the_end or successor is not None)
            if lines or successor is None:
                return lines
            self.close()
            self._file, self.position = _opened(successor), Position()
        return []

    def position_after(self) -> Position:
        """Past the lines that were read last."""
        assert self._file
        return Position(self._end, _head(self._file, self._end))

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _open(self) -> bool:
        """Find the file that the position is in: the log, or what it was renamed or copied to."""
        if self._file and self._holds_position(self._file):
            return True
        self.close()
        for path in [self._path, *(reversed(self._rotated()) if self.position.offset else ())]:
            if file := _opened(path):
                if self._holds_position(file):
                    self._file = file
                    return True
                file.close()
        self._file = _opened(self._path)
        if self._file:
            self.position, self.lost_track = Position(), True
        return self._file is not None

    def _holds_position(self, file: BinaryIO) -> bool:
        offset, size = self.position.offset, os.fstat(file.fileno()).st_size
        return not offset or (size >= offset and _head(file, offset) == self.position.head)

    def _successor(self, file: BinaryIO) -> Path | None:
        """The next file, once its writer has moved on to it."""
        own = os.fstat(file.fileno())
        if (live := _status(self._path)) and os.path.samestat(own, live):
            return None
        for path in self._rotated():
            status = _status(path)
            is_later = status and status.st_size and status.st_mtime_ns > own.st_mtime_ns
            if status and is_later and not os.path.samestat(own, status):
                return path
        return self._path if live and live.st_size else None

    def _rotated(self) -> list[Path]:
        """Such as access.log.1 and access-2026-03-02.log, oldest first."""
        # Kubernetes links to a container's log, and rotates it where it really is.
        real = Path(os.path.realpath(self._path))
        stem, suffix = re.escape(real.stem), re.escape(real.suffix)
        pattern = re.compile(rf"{stem}(?:{suffix}[.-][0-9][\w.:-]*|-[0-9]{{4}}-[\w.:-]+{suffix})")
        found = [
            (status.st_mtime_ns, path)
            for path in real.parent.glob("*")
            if pattern.fullmatch(path.name) and path.suffix not in _COMPRESSED
            if (status := _status(path))
        ]
        return [path for _, path in sorted(found)]

    def _lines(self, file: BinaryIO, is_complete: bool) -> list[Line]:
        # Through a buffer of its own, as an older one may hold what has since been overwritten.
        with open(file.fileno(), "rb", closefd=False) as reader:
            start = at = self._end = _past_zeros(reader, self.position.offset)
            lines: list[Line] = []
            whole = 0
            while self._end - start < BATCH_BYTES and (text := reader.readline(_MAX_LINE_BYTES)):
                last = text
                while len(last) == _MAX_LINE_BYTES and not last.endswith(b"\n"):
                    last = reader.readline(_MAX_LINE_BYTES)
                if not (last.endswith(b"\n") or is_complete):
                    break
                lines.append(Line(at, text))
                at = reader.tell()
                if not _UNFINISHED.match(text) or at - start > 2 * _MAX_LINE_BYTES:
                    self._end, whole = at, len(lines)
        if is_complete and not whole:
            self._end, whole = at, len(lines)
        return lines[:whole]


def _past_zeros(reader: BinaryIO, offset: int) -> int:
    """A writer that does not append leaves them behind when its log is emptied."""
    reader.seek(offset)
    while block := reader.read(_ZEROS_BYTES):
        offset += len(block) - len(rest := block.lstrip(b"\0"))
        if rest:
            break
    return reader.seek(offset)


def _head(file: BinaryIO, offset: int) -> str:
    return hashlib.sha256(os.pread(file.fileno(), min(offset, _HEAD_BYTES), 0)).hexdigest()


def _opened(path: Path) -> BinaryIO | None:
    try:
        return path.open("rb", buffering=0)
    except FileNotFoundError:
        return None


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None
