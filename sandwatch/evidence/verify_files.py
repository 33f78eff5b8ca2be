"""Whether a pack's files are exactly those that were signed."""

import hashlib
import re
from collections import Counter

import msgspec

from sandwatch.evidence import signing
from sandwatch.evidence.archive import Archive
from sandwatch.evidence.errors import Unverified
from sandwatch.evidence.manifest import FORMAT, MANIFEST, SUMS, VERSION, File, Manifest

_SUM = re.compile(r"([0-9a-f]{64})  (.+)")
# The record that ends a zip which has no comment.
_BARE_END = re.compile(rb"PK\x05\x06.{16}\x00\x00", re.DOTALL)


class _Version(msgspec.Struct):
    format: str
    version: int


def read_keys(archive: Archive) -> signing.Keys:
    if SUMS not in archive.names and MANIFEST not in archive.names:
        raise Unverified(f"{archive.path} is not an evidence pack: it has no {MANIFEST}.")
    names = (signing.ROOT_KEY, signing.SIGNING_KEY, signing.KEY_SIGNATURE)
    return signing.Keys({name: archive.read(name) for name in names})


def verify_files(archive: Archive, keys: signing.Keys) -> Manifest:
    _require_known_version(archive)
    sums = archive.read(SUMS)
    if not keys.signed(signing.SUMS_TYPE, sums, archive.read(signing.SUMS_SIGNATURE)):
        raise Unverified(f"The signature fails: {SUMS} or a file in signature/ has been changed.")
    listed = {path: digest for digest, path in _SUM.findall(sums.decode(errors="replace"))}
    _require_names(archive, [*listed, SUMS, signing.SUMS_SIGNATURE])
    text = archive.read(MANIFEST)
    if hashlib.sha256(text).hexdigest() != listed.pop(MANIFEST, None):
        raise Unverified(f"{MANIFEST} has been changed.")
    try:
        manifest = msgspec.json.decode(text, type=Manifest)
    except msgspec.DecodeError as error:
        raise Unverified(f"{MANIFEST} cannot be read: {error}.") from None
    if {file.path: file.sha256 for file in manifest.files} != listed:
        raise Unverified(f"{MANIFEST} and {SUMS} disagree.")
    for file in manifest.files:
        _verify_file(archive, file)
    return manifest


def is_as_exported(archive: Archive, keys: signing.Keys) -> bool:
    """False if the files were unpacked or zipped anew. A zip that is neither is refused."""
    if archive.zip is None:
        return False
    with archive.path.open("rb") as file:
        file.seek(-signing.COMMENT_BYTES, 2)
        tail = file.read()
    if _BARE_END.fullmatch(tail[-22:]):
        return False
    if found := re.fullmatch(signing.COMMENT_PREFIX + rb"([0-9a-f]{128})", tail):
        signature = bytes.fromhex(found[1].decode())
        if keys.signed(signing.ARCHIVE_TYPE, signing.archive_digest(archive.path), signature):
            return True
    raise Unverified("The zip has been changed outside its files, which are as they were signed.")


def _require_known_version(archive: Archive) -> None:
    try:
        said = msgspec.json.decode(archive.read(MANIFEST), type=_Version)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return  # Its hash will show that it was changed.
    if said.format == FORMAT and said.version > VERSION:
        raise Unverified(
            f"{MANIFEST} claims format version {said.version}, and this verifier knows only "
            f"{VERSION}. Upgrade Sandwatch."
        )


def _require_names(archive: Archive, signed: list[str]) -> None:
    found = Counter(archive.names)
    if missing := [name for name in signed if name not in found]:
        raise Unverified(f"{missing[0]} is missing.")
    if added := list(found - Counter(signed)):
        raise Unverified(f"{added[0]} has been added" + (" again." if added[0] in signed else "."))
    if archive.zip and archive.names != signed:
        raise Unverified(
            "The files have been reordered. If the pack was only zipped anew, unpack it and "
            "verify the folder."
        )


def _verify_file(archive: Archive, file: File) -> None:
    digest, size, lines, quoted = hashlib.sha256(), 0, 0, False
    is_csv = file.path.endswith(".csv")
    with archive.open(file.path) as content:
        while chunk := content.read(1 << 20):
            digest.update(chunk)
            # Enough to count the rows that were added, and too little for a zip bomb.
            if (size := size + len(chunk)) > 2 * file.bytes + (16 << 20):
                raise Unverified(f"{file.path} has been changed: it is far larger than was signed.")
            parts = chunk.split(b'"') if is_csv else [chunk]
            lines += b"".join(parts[quoted::2]).count(b"\n")
            quoted ^= len(parts) % 2 == 0
    rows = lines - is_csv
    if file.rows is not None and rows != file.rows and not quoted:
        what = "rows were added" if rows > file.rows else "rows were removed"
        raise Unverified(f"{file.path} has {rows:,} rows, and {file.rows:,} were signed: {what}.")
    if (digest.hexdigest(), size) != (file.sha256, file.bytes):
        how = "" if file.rows is None else ": a row was edited or moved"
        raise Unverified(f"{file.path} has been changed{how}.")
