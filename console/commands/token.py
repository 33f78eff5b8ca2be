"""`sandwatch token`."""

from datetime import datetime
from typing import Annotated

import typer

from console.commands.install import fail, opened_install
from console.commands.tables import print_table
from trust.actors import DEFAULT_FLEET, SYSTEM, Role

app = typer.Typer(
    help="Mint, rotate and revoke bearer tokens.", no_args_is_help=True, add_completion=False
)

TokenId = Annotated[int, typer.Argument(metavar="ID")]


@app.command()
def create(
    user: Annotated[str, typer.Option(metavar="NAME", help="Acts as this person.")] = "",
    runner: Annotated[str, typer.Option(metavar="NAME", help="Speaks for this runner.")] = "",
    shipper: Annotated[str, typer.Option(metavar="NAME", help="Sends for many runners.")] = "",
    enrolment: Annotated[
        str, typer.Option(metavar="NAME", help="Lets runners register, as NAME-<suffix>.")
    ] = "",
    fleet: Annotated[str, typer.Option(help="For any token but a person's.")] = DEFAULT_FLEET,
    tenant: Annotated[list[str] | None, typer.Option(help="Limit to these tenants.")] = None,
    role: Annotated[list[Role] | None, typer.Option(help="Limit a person's to these.")] = None,
    days: Annotated[
        int | None,
        typer.Option(help="Until it expires; 0 for never. 365 for runners and shippers, else 90."),
    ] = None,
) -> None:
    """Print a new token. It is shown this once."""
    holders = {"user": user, "runner": runner, "shipper": shipper, "enrolment": enrolment}
    chosen = [(kind, name) for kind, name in holders.items() if name]
    if len(chosen) != 1:
        fail("Give exactly one of --user, --runner, --shipper and --enrolment.")
    with opened_install():
        from trust.tokens.actions import create_token

        _, secret = create_token(
            SYSTEM, *chosen[0], fleet=fleet, tenants=tenant or None, roles=role or None, days=days
        )
        print(secret)


@app.command("list")
def list_tokens(
    registered: Annotated[
        bool, typer.Option("--registered", help="Those of runners that registered themselves.")
    ] = False,
) -> None:
    """Show the tokens that work. Times are in UTC."""
    with opened_install():
        from trust.tokens.queries import visible_tokens

        print_table(
            [
                *("ID", "KIND", "NAME", "FLEET", "TENANTS", "ROLES", "STARTS WITH"),
                *("LAST USED", "EXPIRES", "STATE"),
            ],
            (
                [
                    *(t.pk, t.kind, t.name, t.fleet, ",".join(t.tenants or ["all"])),
                    *(",".join(t.roles or []), t.prefix),
                    *(_when(t.last_used_at), _when(t.expires_at), t.state),
                ]
                for t in visible_tokens(SYSTEM).filter(registered_by__isnull=not registered)
                if t.works
            ),
        )


@app.command()
def rotate(
    token_id: TokenId,
    overlap_hours: Annotated[int, typer.Option(help="For which the old token still works.")] = 24,
) -> None:
    """Print a successor with the same reach and lifetime."""
    with opened_install():
        from trust.tokens.actions import rotate_token

        print(rotate_token(SYSTEM, token_id, overlap_hours=overlap_hours)[1])


@app.command()
def revoke(token_id: TokenId) -> None:
    """End a token at once."""
    with opened_install():
        from trust.tokens.actions import revoke_token

        typer.echo(f"Revoked {revoke_token(SYSTEM, token_id)}.", err=True)


def _when(time: datetime | None) -> str:
    return f"{time:%Y-%m-%dT%H:%M}" if time else "never"
