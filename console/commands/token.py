"""`sandwatch token`."""

from typing import Annotated

import typer

from console.commands.install import fail, opened_install
from console.commands.tables import print_table
from trust.actors import DEFAULT_FLEET, SYSTEM

app = typer.Typer(help="Mint and revoke bearer tokens.", no_args_is_help=True, add_completion=False)


@app.command()
def create(
    user: Annotated[str, typer.Option(metavar="NAME", help="Acts as this person.")] = "",
    runner: Annotated[str, typer.Option(metavar="NAME", help="Speaks for this runner.")] = "",
    shipper: Annotated[str, typer.Option(metavar="NAME", help="Sends for many runners.")] = "",
    fleet: Annotated[str, typer.Option(help="The runner's or shipper's fleet.")] = DEFAULT_FLEET,
    tenant: Annotated[list[str] | None, typer.Option(help="Limit to these tenants.")] = None,
) -> None:
    """Print a new token. It is shown this once."""
    holders = {"user": user, "runner": runner, "shipper": shipper}
    chosen = [(kind, name) for kind, name in holders.items() if name]
    if len(chosen) != 1:
        fail("Give exactly one of --user, --runner and --shipper.")
    with opened_install():
        from trust.tokens.actions import create_token

        print(create_token(SYSTEM, *chosen[0], fleet=fleet, tenants=tenant or None)[1])


@app.command("list")
def list_tokens() -> None:
    """Show the tokens that work."""
    with opened_install():
        from trust.tokens.queries import visible_tokens

        print_table(
            ["ID", "KIND", "NAME", "FLEET", "TENANTS", "STARTS WITH"],
            (
                [t.pk, t.kind, t.name, t.fleet, ",".join(t.tenants or ["all"]), t.prefix]
                for t in visible_tokens(SYSTEM).filter(revoked_at=None)
            ),
        )


@app.command()
def revoke(token_id: Annotated[int, typer.Argument(metavar="ID")]) -> None:
    """End a token at once."""
    with opened_install():
        from trust.tokens.actions import revoke_token

        typer.echo(f"Revoked {revoke_token(SYSTEM, token_id)}.", err=True)
