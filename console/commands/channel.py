"""`sandwatch channel`."""

from typing import Annotated

import typer

from console.commands.install import opened_install
from console.commands.tables import print_table
from trust.actors import SYSTEM

app = typer.Typer(help="Choose where alerts are sent.", no_args_is_help=True, add_completion=False)


@app.command()
def add(name: str, webhook: Annotated[str, typer.Option(metavar="URL")]) -> None:
    """Send alerts to a webhook, and print the secret that signs them."""
    with opened_install():
        from runbooks.notifications.actions import add_webhook

        print(add_webhook(SYSTEM, name, webhook)[1])


@app.command("list")
def list_channels() -> None:
    """Show each channel and how its latest attempt went."""
    with opened_install():
        from runbooks.notifications import queries

        print_table(
            ["NAME", "HOST", "LAST DELIVERY", "FAILING"],
            (
                [c.name, c.host, c.last_delivered_at or "never", c.last_error]
                for c in queries.list_channels(SYSTEM)
            ),
        )


@app.command()
def remove(name: str) -> None:
    """Stop sending to a channel."""
    with opened_install():
        from runbooks.notifications.actions import remove_channel

        remove_channel(SYSTEM, name)
