"""An install's keys as a set. Free of Django, whose settings cannot load without them."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from console import folders
from sandwatch.client import files
from trust.errors import Conflict
from trust.keyfiles import LASTING, NAMES, key_file, read_key


def own_folder() -> Path:
    return folders.given_keys_dir() or folders.data_dir() / "keys"


def read_keys(folder: Path) -> dict[str, bytes]:
    """Those that are there and whole."""
    keys = {}
    for name in NAMES:
        with suppress(OSError):
            keys[name] = read_key(folder, name)
    return keys


def agree(some: Mapping[str, bytes], others: Mapping[str, bytes]) -> bool:
    """Whether they can be one install's. Its signing keys may have been rotated in between."""
    return all(some[name] == others[name] for name in LASTING if name in some and name in others)


def write_keys(folder: Path, keys: Mapping[str, bytes]) -> None:
    try:
        for name, key in keys.items():
            files.replace(key_file(folder, name), key)
    except OSError as error:
        raise Conflict(f"Cannot write the keys to {folder}: {error.strerror or error}.") from None


def supply_missing(keys: Mapping[str, bytes]) -> None:
    """Give this machine the keys that it lacks, unless it holds another install's."""
    folder = own_folder()
    held = read_keys(folder)
    if agree(held, keys):
        write_keys(folder, {name: key for name, key in keys.items() if name not in held})
    elif folders.given_keys_dir():
        raise Conflict(
            f"SANDWATCH_KEYS_DIR holds the keys of another install, and {folder} is never "
            "overwritten. Point it at this install's keys, or at an empty folder to receive them."
        )
