"""Key material on disk. Free of Django, because the settings read their secret key from here."""

import os
import secrets
import tempfile
from pathlib import Path

KEY_BYTES = 32
# These are an install's for life, and every node must hold the same.
LASTING = ("django", "event-id", "fingerprint", "opa", "root", "stamp", "storage")
# These are certified by the root key, so nodes may differ while a rotation reaches them.
ROTATING = ("checkpoint", "state")
NAMES = (*LASTING, *ROTATING)


def key_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.key"


def create_missing(folder: Path) -> None:
    """Of racing processes, one wins for all."""
    for name in NAMES:
        if not key_file(folder, name).exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _publish(key_file(folder, name), secrets.token_bytes(KEY_BYTES))


def read_key(folder: Path, name: str) -> bytes:
    path = key_file(folder, name)
    key = path.read_bytes()
    if len(key) != KEY_BYTES:
        raise OSError(f"{path} is damaged; restore it from a backup")
    return key


def replace_key(folder: Path, name: str) -> None:
    """Readers see the old key or the new one, never part of either."""
    path = key_file(folder, name)
    draft = path.with_name(f"{name}.{secrets.token_hex(8)}.new")
    _publish(draft, secrets.token_bytes(KEY_BYTES))
    draft.replace(path)
    _sync(path.parent)


def _publish(path: Path, key: bytes) -> None:
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(key)
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return
    _sync(path.parent)


def _sync(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
