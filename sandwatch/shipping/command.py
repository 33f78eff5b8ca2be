"""`sandwatch ship`. It needs no install."""

import logging
import os
import signal
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from sandwatch.client import options
from sandwatch.client.backoff import Backoff
from sandwatch.client.connection import CallFailed, Connection
from sandwatch.shipping.sending import AUTO, Shipment, state_name

POLL_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 30
# Asking again cannot help with these. Nothing is lost: the next start resumes at the same line.
_FINAL = (301, 302, 307, 308, 400, 401, 403, 404, 405, 415)

app = typer.Typer(add_completion=False)


@app.command()
def ship(
    log: Annotated[Path, typer.Argument(metavar="FILE", help="A log with a record on each line.")],
    source: Annotated[str, typer.Option(help="A source's or a saved mapping's name.")] = AUTO,
    url: Annotated[str, typer.Option(help="The console; SANDWATCH_URL by default.")] = "",
    state: Annotated[Path | None, typer.Option(help="The file that keeps the position.")] = None,
    timezone: Annotated[str, typer.Option(help="Of times that name none. UTC by default.")] = "",
    dates: Annotated[str, typer.Option(help="day-first or month-first, for 03/04/2026.")] = "",
    once: Annotated[bool, typer.Option("--once", help="Send what is there, and stop.")] = False,
) -> None:
    """Follow a log and send it to a console, with the token in SANDWATCH_TOKEN."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        address = options.http_url("the URL", url or options.setting("SANDWATCH_URL"))
        connection = Connection(address, options.setting("SANDWATCH_TOKEN"))
        if not log.is_file() and (once or log.exists() or not log.parent.is_dir()):
            raise ValueError(f"{log} is not a file.")
        state = state or _state_folder() / state_name(log, address.geturl())
        query = {"timezone": timezone, "dates": dates}
        with closing(Shipment(log, state, connection, source, query)) as shipment:
            with suppress(KeyboardInterrupt):
                _run(shipment, once)
            print(", ".join(f"{count:,} {outcome}" for outcome, count in shipment.counts.items()))
    except (CallFailed, OSError, ValueError) as error:
        is_unknown = source == AUTO and isinstance(error, CallFailed) and error.status == 400
        sys.exit(f"sandwatch: {error}{' Name the format with --source.' if is_unknown else ''}")
    if once and shipment.counts["rejected"]:
        raise typer.Exit(1)


def _run(shipment: Shipment, once: bool) -> None:
    backoff = Backoff("Sending", _LONGEST_WAIT_SECONDS)
    while True:
        try:
            has_sent = shipment.send_next(to_the_end=once)
        except CallFailed as error:
            if error.status in _FINAL or (once and error.status not in (429, 503)):
                raise
            time.sleep(backoff.failed(error))
            continue
        backoff.succeeded()
        if not has_sent:
            if once:
                return
            time.sleep(POLL_SECONDS)


def _state_folder() -> Path:
    base = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(base, "sandwatch", "ship")
