"""`sandwatch backup`, `restore` and `move`."""

import os
import sys
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from console import folders
from console.commands.install import fail, loaded_settings, one_line_errors
from trust.formats import visible

backup_app, restore_app, move_app = (typer.Typer(add_completion=False) for _ in range(3))

_tell = partial(print, file=sys.stderr, flush=True)


@backup_app.command()
def backup(
    path: Annotated[Path, typer.Argument(help="A new file, or a folder to make a dated one in.")],
) -> None:
    """Write all data and the keys to one private file. The server can go on running."""
    if path.is_dir():
        path /= f"sandwatch-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip"
    if path.exists():
        fail(f"{path} exists already; a backup replaces no file.")
    with loaded_settings():
        from django.db import DatabaseError

        from console.backups.backing_up import back_up, record_backup
        from console.backups.gate import using_data

        with using_data():
            sums = back_up(path)
            try:
                record_backup(sums)
            except DatabaseError as error:
                _tell(f"The backup is whole, but the audit log could not take note of it: {error}")
    _tell(f"Backed up {sums.summary}. The file holds the keys: keep it as secret as they are.")
    if sums.lacks_events:
        _tell("Senders are known, yet it holds no events. Check SANDWATCH_EVENT_STORE_URL.")
    print(path)


@restore_app.command()
def restore(
    path: Annotated[Path, typer.Argument(help="A backup, or the folder that a restore kept.")],
    check: Annotated[bool, typer.Option("--check", help="Only check the backup.")] = False,
    keep_in: Annotated[
        Path | None, typer.Option(help="For what is replaced; else `backups` in the data folder.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even at a terminal.")] = False,
) -> None:
    """Put a backup in place of the present data, which is kept. Running servers wait for it."""
    from console.backups import keyring
    from console.backups.archive import opened_backup
    from console.backups.contents import sum_up

    with one_line_errors():
        if path.is_dir():
            if check or path.resolve() == folders.data_dir().resolve():
                fail(f"{path} is a data folder; give a backup file.")
            keys = _keys_of(path)
        else:
            with opened_backup(path) as contents:
                keys, taken_at = dict(contents.keys), contents.header.taken_at
                _tell(f"The backup of {taken_at:%Y-%m-%d %H:%M} UTC is being checked.")
                print(f"It is whole, and holds {sum_up(contents).summary}.", flush=True)
        if check:
            return
        if sys.stdin.isatty() and not yes:
            typer.confirm("Replace the present data with it?", abort=True, err=True)
        keyring.supply_missing(keys)
    with loaded_settings():
        from console.backups import restoring
        from console.backups.snapshot import snapshot

        source = partial(snapshot, keys, path) if path.is_dir() else partial(opened_backup, path)
        if path.is_dir():
            with source() as contents:
                print(f"It is whole, and holds {sum_up(contents).summary}.", flush=True)
        keep_in = (keep_in or folders.data_dir() / "backups").absolute()
        with source() as contents:
            notes = restoring.restore(contents, keep_in, _tell)
        print("Restored.", *(f"- {visible(note)}" for note in notes), sep="\n", flush=True)
        _verify("The backup")


@move_app.command()
def move(
    source: Annotated[
        Path | None, typer.Option("--from", help="The embedded data folder; else the usual one.")
    ] = None,
) -> None:
    """Copy an embedded install into the empty production stores that the settings name."""
    from console.backups import keyring

    if not os.environ.get("SANDWATCH_DATABASE_URL", "").strip():
        fail("Set SANDWATCH_DATABASE_URL, and SANDWATCH_EVENT_STORE_URL if need be, to the target.")
    folder = (source or folders.data_dir()).absolute()
    with one_line_errors():
        keys = _keys_of(folder)
        keyring.supply_missing(keys)
    with loaded_settings():
        from console.backups import moving

        _tell(f"Moving the install in {folder}.")
        sums = moving.move(folder, keys)
        print(f"Moved {sums.summary}. Every table's count and digest agree.", flush=True)
        _verify("The source")
    _tell(
        f"Start the nodes with these settings and the keys in {keyring.own_folder()}. The data in "
        f"{folder} is as it was; do not start it again, or there will be two consoles."
    )


def _keys_of(folder: Path) -> dict[str, bytes]:
    from console.backups import keyring

    if not (folder / "control.sqlite3").is_file():
        fail(f"{folder} holds no embedded install.")
    if folders.demo_marker(folder).exists():
        fail(f"{folder} holds the demo, whose accounts and past are made up.")
    return keyring.read_keys(folder / "keys") or keyring.read_keys(keyring.own_folder())


def _verify(origin: str) -> None:
    """Afterwards, so that servers need not wait for it."""
    from ingest.seals.verify import verify_events
    from trust.audit.verify import BrokenLog, verify_log

    try:
        entries, tally = verify_log(), verify_events()
    except BrokenLog as error:
        fail(f"{origin} was copied exactly and is in use, but it holds a fault. {error}")
    print(f"The audit log is whole: {entries:,} entries.")
    print(f"{tally.sealed:,} events match their seals; {tally.waiting:,} await one.")
