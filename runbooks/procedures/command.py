"""`sandwatch runbook`."""

from pathlib import Path
from typing import Annotated

import typer

from sandwatch.policy.printing import say

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def runbook() -> None:
    """Check runbooks."""


@app.command()
def validate(
    paths: Annotated[
        list[Path],
        typer.Argument(envvar="SANDWATCH_RUNBOOKS_DIR", help="Runbooks, or folders of them."),
    ],
) -> None:
    """Check runbooks, and print the version of each. Needs no install."""
    # Here, since the kinds of toggle bring Django with them and would slow `--help`.
    from runbooks.procedures.shelf import read_shelf

    failed = False
    for path in paths:
        shelf = read_shelf(path, is_folder=path.is_dir())
        for each in shelf.runbooks.values():
            say(f"{each.name} is valid: {each.version}")
        if not shelf.runbooks or shelf.problems:
            say(*shelf.problems or [f"{path}: It holds no .yaml or .yml file."], err=True)
            failed = True
    raise typer.Exit(int(failed))
