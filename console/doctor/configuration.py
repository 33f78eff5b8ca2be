"""Loads the settings, and gets as far as it can with wrong ones."""

import os
import re
from collections.abc import Generator, Iterator
from pathlib import Path

from console import folders
from console.commands.install import set_up_django
from console.doctor.findings import Finding
from console.server.safety import broker_dangers, dangers
from trust.errors import Invalid
from trust.keyfiles import NAMES, read_key

# With the default in place of one of these, the checks would look at some other install.
_PLACES = ("SANDWATCH_DATABASE_URL", "SANDWATCH_EVENT_STORE_URL", "SANDWATCH_BROKER_URL")
_REMEDY = "Correct it; docs/operating.md lists the settings."


def check_key_files() -> Generator[Finding, None, Path | None]:
    """Return their folder if they are usable."""
    given = folders.given_keys_dir()
    folder = given or folders.data_dir() / "keys"
    if not given and not os.path.exists(folder) and not _holds_data():  # noqa: PTH110
        yield Finding("keys", "skipped", f"There are none in {folder}; the first start makes them.")
        return None
    try:
        for name in NAMES:
            read_key(folder, name)
    except OSError as error:
        cause = f"Cannot read {error.filename}: {error.strerror}." if error.errno else f"{error}."
        remedy = "Copy them from another node or a backup, and let this account read them."
        yield Finding("keys", "failed", cause, remedy)
        return None
    return folder


def load_settings(keys: Path | None, spare: Path) -> Generator[Finding, None, bool]:
    """Say whether the services can be checked. What loading would create goes in `spare`."""
    os.environ["SANDWATCH_KEYS_DIR"] = str(keys or "")
    if not keys or not os.access(folders.data_dir(), os.W_OK):
        os.environ["SANDWATCH_DATA_DIR"] = str(spare)
    wrong: list[str] = []
    while True:
        try:
            set_up_django()
        except Invalid as error:
            cause = str(error).removeprefix("Cannot load the settings: ")
            yield Finding("settings", "failed", cause, _REMEDY)
            named = re.match(r"SANDWATCH_\w+", cause)
            if not named or os.environ.pop(named[0], None) is None:
                return False
            wrong.append(named[0])
        else:
            break
    if unsafe := list(_unsafe()):
        yield from unsafe
    elif not wrong:
        yield Finding("settings", "ok", "They are valid.")
    return not any(name in _PLACES for name in wrong)


def _unsafe() -> Iterator[Finding]:
    from django.conf import settings

    if settings.DEMO:
        return
    # `sandwatch up` on SQLite starts all the same.
    for cause, remedy in dangers():
        yield Finding("settings", "failed" if settings.DATABASE_URL else "warning", cause, remedy)
    for cause, remedy in broker_dangers():
        yield Finding("settings", "warning", cause, f"{remedy} `sandwatch up` needs none.")


def _holds_data() -> bool:
    return os.path.exists(folders.data_dir() / "control.sqlite3")  # noqa: PTH110
