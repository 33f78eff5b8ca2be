"""`sandwatch user`."""

from typing import Annotated

import typer

from console.commands.install import opened_install
from trust.actors import SYSTEM, Role

app = typer.Typer(help="Add people and let them in.", no_args_is_help=True, add_completion=False)


@app.command()
def create(
    name: str,
    role: Annotated[list[Role], typer.Option(help="Repeat it for several roles.")],
    tenant: Annotated[list[str] | None, typer.Option(help="Limit to these tenants.")] = None,
    automation: Annotated[
        bool, typer.Option("--automation", help="For a pipeline: it has tokens, and no link.")
    ] = False,
) -> None:
    """Add a person, and print their one-time sign-in link."""
    with opened_install():
        from trust.people.actions import create_user
        from trust.people.sign_in import create_link

        create_user(SYSTEM, name, role, tenants=tenant or None, automation=automation)
        if not automation:
            print(create_link(SYSTEM, name))


@app.command()
def link(name: str) -> None:
    """Print a new one-time sign-in link."""
    with opened_install():
        from trust.people.sign_in import create_link

        print(create_link(SYSTEM, name))
