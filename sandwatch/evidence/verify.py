"""Checks an evidence pack with no server, database or network."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sandwatch.evidence.archive import Archive
from sandwatch.evidence.chain import CheckpointBody
from sandwatch.evidence.checkpoints import open_checkpoint, read_checkpoint, read_kept
from sandwatch.evidence.errors import Unverified
from sandwatch.evidence.manifest import CHECKPOINT, Manifest
from sandwatch.evidence.signing import key_in
from sandwatch.evidence.verify_events import verify_events
from sandwatch.evidence.verify_files import is_as_exported, read_keys, verify_files
from sandwatch.evidence.verify_log import Log, verify_log
from sandwatch.signatures import key_hash


@dataclass(frozen=True, kw_only=True)
class Verified:
    manifest: Manifest
    root_hash: str
    checkpoints: list[CheckpointBody]
    log: Log
    events: int
    # False if the files were unpacked or zipped anew.
    as_exported: bool


def verify_pack(path: Path, key: Path | None = None, checkpoints: Sequence[Path] = ()) -> Verified:
    """Raises `Unverified` with the first fault. `key` is the root's, in PEM or as a fingerprint."""
    with closing(Archive(path)) as archive:
        keys = read_keys(archive)
        if key and (expected := _fingerprint_in(key)) != keys.root_hash:
            raise Unverified(
                f"The pack is signed under root key {keys.root_hash}, and {key} is {expected}."
            )
        manifest = verify_files(archive, keys)
        as_exported = is_as_exported(archive, keys)
        kept = [read_checkpoint(each, keys.root_hash) for each in checkpoints]
        own = open_checkpoint(archive.read(CHECKPOINT), keys.root_hash, CHECKPOINT)
        log = verify_log(archive, manifest.subject, own, kept)
        events = 0
        if manifest.subject.events != "none":
            events = verify_events(archive, manifest.subject, log.seals)
    return Verified(
        manifest=manifest,
        root_hash=keys.root_hash,
        checkpoints=kept,
        log=log,
        events=events,
        as_exported=as_exported,
    )


def _fingerprint_in(path: Path) -> str:
    text = read_kept(path).strip()
    if re.fullmatch(rb"[0-9a-fA-F]{64}", text):
        return text.decode().lower()
    return key_hash(key_in(text, str(path)))
