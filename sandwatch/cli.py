"""The `sandwatch` command. Subcommands are entry points, imported only when they are needed."""

from importlib.metadata import entry_points
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

_COMMANDS = entry_points(group="sandwatch.commands")


class _LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return sorted(_COMMANDS.names)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _COMMANDS.names:
            return None
        command = typer.main.get_command(_COMMANDS[cmd_name].load())
        command.name = cmd_name
        return command


# Tracebacks stay plain: a pretty one can show local variables, and those hold unredacted events.
app = typer.Typer(
    cls=_LazyCommands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _print_version(wanted: bool) -> None:
    if wanted:
        # By way of a command, as the full and the light wheel differ in name.
        distribution = _COMMANDS["redact"].dist
        print(distribution and distribution.version)
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Watch fleets of AI agent sandboxes, and stop harm in one click."""


def main() -> None:
    app(prog_name="sandwatch")
