"""Where an install keeps its files."""

import os
from pathlib import Path


def data_dir() -> Path:
    if chosen := os.environ.get("SANDWATCH_DATA_DIR"):
        return Path(chosen).expanduser().absolute()
    return default_data_dir()


def default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "sandwatch"


def given_keys_dir() -> Path | None:
    """Keys that the operator hands to every node. Nothing is ever made there."""
    chosen = os.environ.get("SANDWATCH_KEYS_DIR", "").strip()
    return Path(chosen).expanduser().absolute() if chosen else None


def prepare(folder: Path) -> None:
    """Make the data folder if needed, for its owner alone. Raises OSError if it is unusable."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(13, "Permission denied", str(folder))
    if folder.stat().st_mode & 0o077 and folder.stat().st_uid == os.geteuid():
        folder.chmod(0o700)


def demo_marker(folder: Path) -> Path:
    """Present in a folder whose fleet is simulated."""
    return folder / "demo.marker"


def has_served(folder: Path) -> bool:
    return (folder / "url").exists()


def holds_an_install(folder: Path) -> bool:
    """Also one that `up` has never served, as after a restore or a first `user create`."""
    return any((folder / name).exists() for name in ("url", "control.sqlite3", "keys"))


def last_url(folder: Path) -> str:
    """Where the console last listened, so that other commands print links that work."""
    return (folder / "url").read_text().strip() if has_served(folder) else "http://127.0.0.1:8000"


def remember_url(folder: Path, url: str) -> None:
    (folder / "url").write_text(f"{url}\n")


def scratch(folder: Path) -> Path:
    """For what means nothing after a restart: the broker's messages and the processes' metrics."""
    return folder / "run"
