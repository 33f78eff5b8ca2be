"""`sandwatch export`: write an evidence pack."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from console.commands.install import fail, opened_install
from console.commands.times import time_option
from trust.actors import SYSTEM
from trust.formats import size

app = typer.Typer(add_completion=False)


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="PACK.zip", help="The file to write.")],
    start: Annotated[str, typer.Option("--from", help="The start of the period.")] = "",
    end: Annotated[str, typer.Option("--to", help="The first time to leave out.")] = "",
    tenant: Annotated[str, typer.Option(help="Hold nothing of any other tenant.")] = "",
    incident: Annotated[int | None, typer.Option(metavar="ID", help="This alert's pack.")] = None,
    grant: Annotated[int | None, typer.Option(metavar="ID", help="This grant's pack.")] = None,
    sample: Annotated[
        list[str] | None,
        typer.Option(metavar="ROWS", help="Only these of the period's changes: 3,17,deploy-4."),
    ] = None,
    events: Annotated[bool, typer.Option(help="Include the events.")] = False,
) -> None:
    """Write an evidence pack for a period, a sample of its changes, an incident or a grant."""
    period = time_option("--from", start), time_option("--to", end)
    rows = [row for text in sample or () for row in text.replace(",", " ").split()]
    if sample and not rows:
        fail("--sample names no row.")
    if out.exists() and not out.is_file():
        fail(f"--out must name a file, and {out} is something else.")
    with opened_install():
        from evidence.packs.actions import request_pack
        from evidence.packs.building import build_to

        pack = request_pack(
            SYSTEM,
            start=period[0],
            end=period[1],
            tenant=tenant,
            incident=incident,
            grant=grant,
            sample=rows,
            events=events,
            by_caller=True,
        )
        build_to(pack, out, _show_progress)
    gaps = ", ".join(f"{kind} ({count:,})" for kind, count in pack.gaps.items()) or "none"
    print(f"Wrote {size(pack.size)}. Gaps that it states: {gaps}.", file=sys.stderr)
    print(f"{pack.sha256}  {out}")


def _show_progress(stage: str, share: float) -> None:
    print(f"{share:4.0%} {stage}", file=sys.stderr)
