"""`sandwatch keys`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from console.commands.install import fail
from trust.keyfiles import NAMES, create_missing, key_file

app = typer.Typer(no_args_is_help=True, add_completion=False)


@app.callback()
def _keys() -> None:
    """The keys that all nodes of an install share."""


@app.command()
def create(
    folder: Annotated[Path, typer.Argument(help="Made if it is missing.")],
    if_missing: Annotated[
        bool, typer.Option("--if-missing", help="Succeed if it has all its keys already.")
    ] = False,
) -> None:
    """Make the keys for a new install. It needs no database, and replaces no key."""
    try:
        present = [key_file(folder, name).exists() for name in NAMES]
        if if_missing and all(present):
            return
        if any(present):
            fail(f"{folder} already holds keys, and an install is lost without its own.")
        create_missing(folder)
    except OSError as error:
        fail(f"Cannot write to {folder}: {error.strerror}.")
    print(f"Give every node these keys, with SANDWATCH_KEYS_DIR: {folder}", file=sys.stderr)
