"""`sandwatch opa`."""

from typing import Annotated

import typer

from console.commands.install import opened_install
from console.commands.tables import print_table
from trust.actors import SYSTEM
from trust.formats import visible

app = typer.Typer(
    help="See and release the hold on OPA runners after a restore.",
    no_args_is_help=True,
    add_completion=False,
)

Reason = Annotated[str, typer.Option(help="It goes into the audit log.")]


@app.command()
def status() -> None:
    """Say whether OPA runners are held, and which."""
    with opened_install():
        from fleet.opa.queries import current_hold, held_runners

        standing = current_hold(SYSTEM)
        if standing is None:
            print("OPA runners are not held.")
            return
        print(f"Held since {standing.since:%Y-%m-%d %H:%M} UTC: {visible(standing.reason)}")
        if runners := held_runners(SYSTEM):
            print_table(
                ["FLEET", "RUNNER", "STATUS"], ([r.fleet, r.name, r.status] for r in runners)
            )


@app.command()
def hold(reason: Reason) -> None:
    """Hold them, after you have restored the database by other means than `sandwatch restore`."""
    with opened_install():
        from fleet.opa.actions import hold_opa

        hold_opa(SYSTEM, reason=reason)
        typer.echo("OPA runners are held.", err=True)


@app.command()
def release(reason: Reason) -> None:
    """Serve them bundles again. They drop any toggle that is not in force here."""
    with opened_install():
        from fleet.opa.actions import release_opa

        release_opa(SYSTEM, reason=reason)
        typer.echo("OPA runners are released.", err=True)
