"""`sandwatch retention`."""

from typing import Annotated

import typer

from console.commands.install import opened_install
from console.commands.tables import print_table
from console.commands.times import time_option
from trust.actors import SYSTEM

app = typer.Typer(
    help="Set how long data is kept, and place legal holds.",
    no_args_is_help=True,
    add_completion=False,
)

Days = Annotated[int | None, typer.Option(metavar="DAYS")]
Reason = Annotated[str, typer.Option(help="It goes into the audit log.")]


@app.command()
def show() -> None:
    """Show the periods, and the holds that are in force."""
    with opened_install():
        from evidence.retention.queries import current_retention, holds_in_force

        print_table(["KIND", "DAYS"], current_retention().days.items())
        if holds := holds_in_force():
            print()
            print_table(["HOLD", "COVERS", "REASON"], ([h.pk, h, h.reason] for h in holds))


@app.command("set")
def set_periods(
    excerpts: Days = None,
    events: Days = None,
    rollups: Days = None,
    audit: Days = None,
    reason: Reason = "",
) -> None:
    """Change some of the periods. Keeping less takes a reason, and a second person's review."""
    given = {"excerpts": excerpts, "events": events, "rollups": rollups, "audit": audit}
    with opened_install():
        from evidence.retention.actions import set_retention

        days = {kind: count for kind, count in given.items() if count is not None}
        print_table(["KIND", "DAYS"], set_retention(SYSTEM, reason=reason, **days).days.items())


@app.command()
def hold(
    reason: Reason,
    tenant: Annotated[str, typer.Option(help="Every tenant if left out.")] = "",
    start: Annotated[str, typer.Option("--from", help="The earliest time to hold.")] = "",
    end: Annotated[str, typer.Option("--to", help="The first time to leave out.")] = "",
) -> None:
    """Place a legal hold, and print its number."""
    first, last = time_option("--from", start), time_option("--to", end)
    with opened_install():
        from evidence.retention.actions import place_hold

        print(place_hold(SYSTEM, reason=reason, tenant=tenant, start=first, end=last).pk)


@app.command()
def release(hold_id: Annotated[int, typer.Argument(metavar="HOLD")], reason: Reason) -> None:
    """Release a legal hold. What it covers expires within a day, if it is old enough."""
    with opened_install():
        from evidence.retention.actions import release_hold

        release_hold(SYSTEM, hold_id, reason=reason)
        typer.echo(f"Released hold {hold_id}.", err=True)


@app.command()
def expire() -> None:
    """Expire all that is due, now. A running server does this by itself."""
    with opened_install():
        from evidence.retention import expiring
        from evidence.retention.models import FEWEST_DAYS

        counts = expiring.expire()
        print_table(["KIND", "EXPIRED"], ([kind, counts[kind]] for kind in FEWEST_DAYS))
