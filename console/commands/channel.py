"""`sandwatch channel`."""

import sys
from typing import Annotated, Any

import typer

from console.commands.install import fail, opened_install
from console.commands.tables import print_table
from trust.actors import SYSTEM

app = typer.Typer(help="Choose where notifications go.", no_args_is_help=True, add_completion=False)


def _where(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Where", show_default=False)


def _only(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="What", show_default=False)


@app.command()
def add(
    name: str,
    slack: Annotated[str, _where("URL", "An incoming webhook.")] = "",
    pagerduty: Annotated[str, _where("KEY", "An Events API v2 routing key.")] = "",
    alertmanager: Annotated[str, _where("URL", "One instance.")] = "",
    webhook: Annotated[str, _where("URL", "Prints the secret that signs the messages.")] = "",
    email: Annotated[str, _where("ADDRESSES", "With commas between.")] = "",
    apprise: Annotated[str, _where("NAME", "As in SANDWATCH_APPRISE_URL_<NAME>.")] = "",
    kind: Annotated[str, _where("NAME", "Any kind, with all its values in --option.")] = "",
    option: Annotated[list[str] | None, _where("NAME=VALUE", "Such as PagerDuty's url.")] = None,
    topic: Annotated[
        list[str] | None, _only("NAME", "alerts, approvals, reviews or checkpoints.")
    ] = None,
    severity: Annotated[list[str] | None, _only("NAME", "page or ticket.")] = None,
    signal: Annotated[list[str] | None, _only("NAME", "Such as deny_rate.")] = None,
    tenant: Annotated[list[str] | None, _only("NAME", "Only what is this tenant's alone.")] = None,
    after: Annotated[int, _only("MINUTES", "Only alerts unacknowledged for so long.")] = 0,
) -> None:
    """Add a channel. It is told of everything, unless limited; repeat a limit for more values.

    Give - for a URL or key to read it from standard input, out of the shell's history.
    """
    flags = {"slack": slack, "pagerduty": pagerduty, "alertmanager": alertmanager}
    flags |= {"webhook": webhook, "email": email, "apprise": apprise}
    chosen = [each for each, value in flags.items() if value] + ([kind] if kind else [])
    if len(chosen) != 1:
        fail(f"Give exactly one of {', '.join(f'--{flag}' for flag in flags)}.")
    options = dict(pair.partition("=")[::2] for pair in option or ())
    with opened_install():
        from runbooks.notifications.actions import add_channel
        from runbooks.notifications.kinds.registry import kind_named
        from runbooks.notifications.routing import Routing

        if value := flags.get(chosen[0]):
            first = kind_named(chosen[0]).options[0].name
            options[first] = sys.stdin.readline() if value == "-" else value
        routing = Routing(
            topics=topic or (),
            severities=severity or (),
            signals=signal or (),
            tenants=tenant or (),
            after_minutes=after,
        )
        if secret := add_channel(SYSTEM, name, chosen[0], options, routing)[1]:
            print(secret)
    print(f"Added. Try it with: sandwatch channel test {name}", file=sys.stderr)


@app.command("list")
def list_channels() -> None:
    """Show each channel and how its latest attempt went."""
    with opened_install():
        from runbooks.notifications import queries
        from runbooks.notifications.routing import in_words

        print_table(
            ["NAME", "KIND", "HOST", "RECEIVES", "LAST DELIVERY", "FAILING"],
            (
                [
                    *(each.name, each.kind, each.host, in_words(each)),
                    f"{each.last_delivered_at:%F %T %Z}" if each.last_delivered_at else "never",
                    each.last_error,
                ]
                for each in queries.list_channels(SYSTEM)
            ),
        )


@app.command()
def test(name: str) -> None:
    """Send a test now. Fails, with the cause, unless it is delivered."""
    with opened_install():
        from runbooks.notifications.actions import try_channel

        if error := try_channel(SYSTEM, name):
            fail(f"The test was not delivered: {error}")
    print("Delivered.")


@app.command()
def remove(name: str) -> None:
    """Stop sending to a channel."""
    with opened_install():
        from runbooks.notifications.actions import remove_channel

        remove_channel(SYSTEM, name)
