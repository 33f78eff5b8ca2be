"""Key material on disk. Free of Django, because the settings read their secret key from here."""

import os
import secrets
import tempfile
from pathlib import Path

KEY_BYTES = 32


def read_or_create(data_dir: Path, name: str) -> bytes:
    """Return the named key, making it on first use. Of racing processes, one wins for all."""
    path = data_dir / "keys" / f"{name}.key"
    if not path.exists():
        path.parent.mkdir(mode=0o700, exist_ok=True)
        _publish(path, secrets.token_bytes(KEY_BYTES))
    key = path.read_bytes()
    if len(key) != KEY_BYTES:
        raise OSError(f"{path} is damaged; restore it from a backup")
    return key


def replace_key(data_dir: Path, name: str) -> None:
    """Readers see the old key or the new one, never part of either."""
    path = data_dir / "keys" / f"{name}.key"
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
