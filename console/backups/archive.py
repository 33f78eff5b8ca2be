"""The backup file: a zip of a manifest and one member for each table. See docs/backups.md."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec

from console.backups.contents import Contents, Header, Sum, Sums, counted, encode_row
from ingest.store.copying.interface import Table
from sandwatch.client.files import sync
from trust.errors import Conflict, Invalid

FORMAT = "sandwatch-backup"
VERSION = 1

_MANIFEST = "manifest.json"
_LENGTH_BYTES = 4
_BUFFER_BYTES = 256 * 1024
# What zipfile and msgspec raise for bytes that are not as they were written.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, msgspec.DecodeError),
    *(EOFError, KeyError, OSError, RuntimeError, ValueError),
)
_decode_row = msgspec.msgpack.Decoder(list).decode


class _Label(msgspec.Struct):
    """What every version's manifest has."""

    format: str
    version: int


class _Manifest(_Label):
    header: Header
    keys: dict[str, bytes]
    tables: Sums


def write_backup(path: Path, contents: Contents) -> Sums:
    """The file appears whole or not at all, and only its owner can read it."""
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
            draft = Path(file.name)
        try:
            sums = _write(draft, contents)
            sync(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        sync(path.parent)
    except OSError as error:
        raise Conflict(f"Cannot write the backup {path}: {error.strerror}.") from None
    return sums


@contextmanager
def opened_backup(path: Path) -> Iterator[Contents]:
    """A table that differs from the manifest raises `Invalid` as its last row is read."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise Invalid(f"Cannot read the backup {path}: {error.strerror}.") from None
    with file:
        with _damage_named(path, "its list of contents"):
            archive = zipfile.ZipFile(file)
            manifest = _manifest(path, archive.read(_MANIFEST))

        def tables(part: str, sums: Mapping[str, Sum]) -> list[Table]:
            return [
                Table(name, said.columns, _checked_rows(path, archive, f"{part}/{name}", said))
                for name, said in sums.items()
            ]

        yield Contents(
            manifest.header,
            manifest.keys,
            tables("control", manifest.tables.control),
            tables("events", manifest.tables.events),
            # As much again for indexes.
            2 * sum(member.file_size for member in archive.infolist()),
        )


def _write(path: Path, contents: Contents) -> Sums:
    sums = Sums()
    reading = sums.counting(contents)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for part, tables in (("control", reading.control), ("events", reading.events)):
            for table in tables:
                with archive.open(f"{part}/{table.name}", "w", force_zip64=True) as member:
                    _write_rows(member, table)
        manifest = _Manifest(FORMAT, VERSION, contents.header, dict(contents.keys), sums)
        archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
    return sums


def _write_rows(member: IO[bytes], table: Table) -> None:
    buffer = bytearray()
    for row in map(encode_row, table.rows):
        buffer += len(row).to_bytes(_LENGTH_BYTES) + row
        if len(buffer) >= _BUFFER_BYTES:
            member.write(buffer)
            buffer.clear()
    member.write(buffer)


def _manifest(path: Path, text: bytes) -> _Manifest:
    label = msgspec.json.decode(text, type=_Label)
    if label.format != FORMAT:
        raise ValueError
    if label.version > VERSION:
        raise Conflict(
            f"{path} was written by a newer Sandwatch (format {label.version}; this one knows "
            f"{VERSION}). Restore it with that version or a later one."
        )
    return msgspec.json.decode(text, type=_Manifest)


def _checked_rows(
    path: Path, archive: zipfile.ZipFile, name: str, said: Sum
) -> Iterator[Sequence[Any]]:
    found: dict[str, Sum] = {}
    with _damage_named(path, name), archive.open(name) as member:
        yield from counted(Table(name, said.columns, _read_rows(member)), found).rows
        if found[name] != said:
            raise ValueError


def _read_rows(member: IO[bytes]) -> Iterator[Sequence[Any]]:
    while length := member.read(_LENGTH_BYTES):
        yield _decode_row(member.read(int.from_bytes(length)))


@contextmanager
def _damage_named(path: Path, part: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise Invalid(
            f"{path} is damaged, or is no Sandwatch backup: {part} cannot be read as written."
        ) from None
