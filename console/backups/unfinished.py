"""The note that stands while the data is not whole, where every node will see it."""

from pathlib import Path
from typing import Literal

import msgspec
from django.conf import settings
from django.db import transaction

from console.backups.connections import NOTE_FILE, connected, is_embedded, run
from console.backups.narrowings import Narrowings
from sandwatch.client import files

TABLE = "sandwatch_unfinished"


class Note(msgspec.Struct, frozen=True, kw_only=True):
    command: Literal["restore", "move"]
    # A hash of the URL of the event store that was being filled, and so may be emptied again.
    store: str
    # Where the replaced data is; empty if there was none.
    kept: str = ""
    narrowings: Narrowings | None = None

    @property
    def advice(self) -> str:
        kept = f" What it replaced is in {self.kept}." if self.kept else ""
        return f"Run `sandwatch {self.command}` again.{kept}"


def read_note() -> Note | None:
    if is_embedded():
        text = _file().read_text() if _file().exists() else ""
    else:
        with connected() as database:
            exists = run(database, "SELECT to_regclass(%s)", TABLE)[0][0]
            text = run(database, f"SELECT note FROM {TABLE}")[0][0] if exists else ""
    return msgspec.json.decode(text, type=Note) if text else None


def write_note(note: Note) -> None:
    if is_embedded():
        files.replace(_file(), msgspec.json.encode(note))
        return
    with connected() as database, transaction.atomic(database.alias):
        run(database, f"DROP TABLE IF EXISTS {TABLE}; CREATE TABLE {TABLE} (note text)")
        run(database, f"INSERT INTO {TABLE} VALUES (%s)", msgspec.json.encode(note).decode())


def remove_note() -> None:
    if is_embedded():
        _file().unlink()
        files.sync(settings.DATA_DIR)
        return
    with connected() as database:
        run(database, f"DROP TABLE {TABLE}")


def _file() -> Path:
    return Path(settings.DATA_DIR) / NOTE_FILE
