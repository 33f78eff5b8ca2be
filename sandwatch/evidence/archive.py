"""Reads a pack, zipped or unpacked, in pieces of bounded size. Nothing is extracted."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar

import msgspec

from sandwatch.evidence.errors import Unverified

Line = TypeVar("Line")

# Of a line, and of a file that is read whole.
_MAX_BYTES = 64 * 1024 * 1024
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


class Archive:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.zip: zipfile.ZipFile | None = None
        try:
            if path.is_dir():
                found = (each for each in path.rglob("*") if not each.is_dir())
                self.names = [each.relative_to(path).as_posix() for each in found]
            else:
                self.zip = zipfile.ZipFile(path)
                members = self.zip.infolist()
                self.names = [m.orig_filename for m in members if m.file_size or not _is_folder(m)]
        except OSError as error:
            raise Unverified(f"Cannot read {path}: {error.strerror}.") from None
        except _DAMAGE:
            raise Unverified(f"{path} is not a zip file, or is damaged or cut short.") from None

    def close(self) -> None:
        if self.zip:
            self.zip.close()

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        if name not in self.names:
            raise Unverified(f"{name} is missing.")
        try:
            with self.zip.open(name) if self.zip else (self.path / name).open("rb") as file:
                yield file
        except (*_DAMAGE, OSError) as error:
            raise Unverified(f"{name} is damaged: {error}.") from None

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise Unverified(f"{name} is larger than any that a pack holds.")
        return data

    def lines(self, name: str, shape: type[Line]) -> Iterator[Line]:
        decode = msgspec.json.Decoder(shape).decode
        with self.open(name) as file:
            for number, line in enumerate(iter(lambda: file.readline(_MAX_BYTES), b""), 1):
                try:
                    yield decode(line)
                except (msgspec.DecodeError, RecursionError) as error:
                    raise Unverified(f"Row {number} of {name} cannot be read: {error}.") from None


def _is_folder(member: zipfile.ZipInfo) -> bool:
    return member.orig_filename.endswith("/")
