"""Files that only their owner can read, and that survive a power cut whole."""

import os
import secrets
from pathlib import Path


def make_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def private(path: str, flags: int) -> int:
    """An opener for `open`."""
    return os.open(path, flags, 0o600)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace(path: Path, content: bytes) -> None:
    make_folder(path.parent)
    draft = path.with_name(f".draft-{secrets.token_hex(8)}")
    try:
        with open(draft, "xb", buffering=0, opener=private) as file:
            if file.write(content) != len(content):
                raise OSError(f"no room for {path}")
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)
