"""`sandwatch backtest`. It needs no install."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from ingest.detectors.backtest.reading import read_series
from ingest.detectors.backtest.replaying import spikes_in
from ingest.detectors.spikes import SpikeTest
from ingest.sources.times import Calendar, date_order
from trust.errors import Invalid

app = typer.Typer(add_completion=False)


@app.command()
def backtest(
    file: Annotated[Path, typer.Argument(metavar="FILE.csv", help="Rows of timestamp,value.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
    minimum: Annotated[float, typer.Option(min=0, help="Least in five minutes to fire.")] = 0,
    timezone: Annotated[
        str, typer.Option(help="Of times that name none, such as Europe/Paris. UTC by default.")
    ] = "",
    dates: Annotated[str, typer.Option(help="day-first or month-first, for 03/04/2026.")] = "",
) -> None:
    """Replay a series through the live spike detector, and print when it fires."""
    try:
        calendar = Calendar(timezone, date_order(dates))
        data = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
        rows = read_series(data, calendar)
    except (OSError, Invalid) as error:
        print(f"{file}: {error.strerror if isinstance(error, OSError) else error}", file=sys.stderr)
        raise typer.Exit(1) from None
    for note in calendar.notes():
        print(note, file=sys.stderr)
    found = list(spikes_in([(time, value) for time, _, value in rows], SpikeTest(minimum=minimum)))
    # Times are given back as they came, with no zone, unless anything named one.
    has_zone = timezone or calendar.zoneless < len(rows)
    times = [rows[n][0] if has_zone else rows[n][0].replace(tzinfo=None) for n, _ in found]
    if as_json:
        alerts = zip(times, found, strict=True)
        print(json.dumps([{"time": t.isoformat(), "severity": s.severity} for t, (_, s) in alerts]))
        return
    for time, (_, spike) in zip(times, found, strict=True):
        limit = spike.bar.page if spike.severity == "page" else spike.bar.ticket
        print(
            f"{time.isoformat()}  {spike.severity:6}  {spike.amount:,.6g} in "
            f"{spike.bar.width} minutes, over the limit of {limit:,.6g}"
        )
    print(f"It fired on {len(found):,} of {len(rows):,} rows.", file=sys.stderr)
