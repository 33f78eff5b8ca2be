"""`sandwatch user`."""

from typing import Annotated

import typer

from console.commands.install import fail, opened_install
from console.commands.tables import print_table
from trust.actors import SYSTEM, Role

app = typer.Typer(
    help="Add people, let them in and shut them out.", no_args_is_help=True, add_completion=False
)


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
    """Print a new one-time sign-in link. It works while the provider is down."""
    with opened_install():
        from trust.people.sign_in import create_link

        print(create_link(SYSTEM, name))


@app.command("list")
def list_people() -> None:
    """Show every account."""
    with opened_install():
        from trust.people.queries import list_users

        print_table(
            ["NAME", "ROLES", "TENANTS", "ACCOUNT", "TOTP", "STATE"],
            (
                [
                    user.name,
                    ",".join(user.roles) or "none",
                    ",".join(user.tenants or ["all"]),
                    "automation" if user.automation else "provider" if user.subject else "local",
                    "on" if user.totp_secret else "off",
                    user.state,
                ]
                for user in list_users(SYSTEM)
            ),
        )


@app.command()
def disable(name: str) -> None:
    """End a person's sign-ins and tokens at once."""
    with opened_install():
        from trust.people.actions import set_active

        set_active(SYSTEM, name, active=False)
        typer.echo(f"{name} is disabled, tokens included.", err=True)


@app.command()
def enable(name: str) -> None:
    """Let a disabled person sign in again."""
    with opened_install():
        from trust.people.actions import set_active

        set_active(SYSTEM, name, active=True)
        typer.echo(f"{name} may sign in again.", err=True)


@app.command()
def confirm(name: str) -> None:
    """Say that an invited person is not whoever invited them, so each may approve for the other."""
    with opened_install():
        from trust.people.invitations import confirm_person

        confirm_person(SYSTEM, name)
        typer.echo(f"{name} now counts as a second person.", err=True)


@app.command("reset-totp")
def reset_totp(name: str) -> None:
    """Remove a lost authenticator and its recovery codes, and end the person's sign-ins."""
    with opened_install():
        from trust.people import recovery

        recovery.reset_totp(SYSTEM, name)
        typer.echo(f"{name} has no authenticator now, and can set one up.", err=True)


@app.command()
def recover(name: str) -> None:
    """Make NAME a local admin, without its old password, authenticator or tokens; print a link."""
    with opened_install():
        from trust.people.recovery import recover_admin

        print(recover_admin(SYSTEM, name))


@app.command()
def bind(name: str, subject: str) -> None:
    """Hand an account over to the provider's user with this `sub` claim."""
    with opened_install():
        from django.conf import settings

        from trust.sso.accounts import bind_account

        if settings.OIDC is None:
            fail("Single sign-on is not set up: SANDWATCH_OIDC_ISSUER is unset.")
        bind_account(SYSTEM, settings.OIDC, name, subject)
        typer.echo(f"{name} now signs in through the provider.", err=True)
