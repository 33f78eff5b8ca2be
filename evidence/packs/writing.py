"""Writes a pack's zip in a stream, and signs it."""

import hashlib
import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import msgspec

from sandwatch.evidence import signing
from sandwatch.evidence.manifest import MANIFEST, SUMS, File, Manifest
from sandwatch.signatures import Signer
from trust.spreadsheets import BYTE_ORDER_MARK, csv_rows

# A sheet in Excel ends at 1,048,576 rows, so a longer table goes on in `NAME-2.csv`.
ROWS_PER_CSV = 1_000_000

_ROWS_PER_WRITE = 1000
_json_lines = msgspec.json.Encoder().encode_lines


class Spool:
    """Rows that wait on disk for their turn, since a zip takes one file at a time."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.rows = file, 0

    def add(self, data: bytes, rows: int = 1) -> None:
        self.file.write(data)
        self.rows += rows

    def chunks(self) -> Iterator[bytes]:
        self.file.seek(0)
        return iter(lambda: self.file.read(1 << 20), b"")


class Writer:
    def __init__(self, path: Path, signer: Signer) -> None:
        self.files: list[File] = []
        self._path, self._signer = path, signer
        self._zip = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3)

    def close(self) -> None:
        self._zip.close()

    def add(self, path: str, content: bytes | str) -> None:
        data = content.encode() if isinstance(content, str) else content
        self.files.append(self._write(path, [data], large=False))

    def add_lines(self, path: str, rows: Iterable[object]) -> None:
        file = self._write(path, (_json_lines(some) for some in _batches(rows)), counted=True)
        self.files.append(file)

    def add_spool(self, path: str, spool: Spool, heading: bytes = b"") -> None:
        file = self._write(path, chain([heading], spool.chunks()))
        self.files.append(msgspec.structs.replace(file, rows=spool.rows))

    def add_table(self, name: str, columns: Sequence[str], rows: Iterable[Any]) -> None:
        """As NDJSON and as CSV. Each row is a dict or a struct with these columns."""
        with ExitStack() as stack:
            parts = [stack.enter_context(self.spool())]

            def spooled() -> Iterator[object]:
                for some in _batches(rows):
                    if parts[-1].rows + len(some) > ROWS_PER_CSV:
                        parts.append(stack.enter_context(self.spool()))
                    parts[-1].add(csv_rows(_cells(row, columns) for row in some), len(some))
                    yield from some

            self.add_lines(f"tables/{name}.ndjson", spooled())
            for number, part in enumerate(parts, 1):
                path = f"tables/{name}{f'-{number}' if number > 1 else ''}.csv"
                self.add_spool(path, part, BYTE_ORDER_MARK + csv_rows([columns]))

    @contextmanager
    def spool(self) -> Iterator[Spool]:
        # Beside the pack: the system's temporary folder is often memory.
        with tempfile.TemporaryFile(dir=self._path.parent) as file:
            yield Spool(file)

    def sign(self, **about: Any) -> None:
        """Add the manifest, with `about`, and the signatures. This ends the pack."""
        for path, content in signing.key_files(self._signer).items():
            self.add(path, content)
        manifest = msgspec.json.encode(Manifest(files=list(self.files), **about))
        self.add(MANIFEST, msgspec.json.format(manifest) + b"\n")
        sums = "".join(f"{file.sha256}  {file.path}\n" for file in self.files).encode()
        self.add(SUMS, sums)
        signature = signing.signature_of(self._signer, signing.SUMS_TYPE, sums)
        self.add(signing.SUMS_SIGNATURE, signature)
        self._zip.comment = bytes(signing.COMMENT_BYTES)
        self._zip.close()
        digest = signing.archive_digest(self._path)
        signature = signing.signature_of(self._signer, signing.ARCHIVE_TYPE, digest)
        with self._path.open("r+b") as file:
            file.seek(-signing.COMMENT_BYTES, os.SEEK_END)
            file.write(signing.COMMENT_PREFIX + signature.hex().encode())
            file.flush()
            os.fsync(file.fileno())

    def _write(
        self, path: str, chunks: Iterable[bytes], *, large: bool = True, counted: bool = False
    ) -> File:
        digest, size, lines = hashlib.sha256(), 0, 0
        with self._zip.open(path, "w", force_zip64=large) as member:
            for chunk in chunks:
                member.write(chunk)
                digest.update(chunk)
                size, lines = size + len(chunk), lines + chunk.count(b"\n")
        return File(path, digest.hexdigest(), size, lines if counted else None)


def _batches(rows: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(rows)
    return iter(lambda: list(islice(rest, _ROWS_PER_WRITE)), [])


def _cells(row: Any, columns: Sequence[str]) -> Sequence[object]:
    return (
        [row[name] for name in columns] if isinstance(row, dict) else msgspec.structs.astuple(row)
    )
