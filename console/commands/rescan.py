"""`sandwatch rescan`: apply today's redaction rules to stored events."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from console.commands.install import fail, opened_install
from console.commands.times import time_option
from ingest.store.interface import Filter
from trust.actors import SYSTEM

if TYPE_CHECKING:
    from ingest.rescan import Counts

_EVENTS_PER_PROGRESS_LINE = 50_000

app = typer.Typer(add_completion=False)


@app.command()
def rescan(
    start: Annotated[str, typer.Option("--from", help="The earliest event time.")] = "",
    end: Annotated[str, typer.Option("--to", help="The first event time to leave out.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and change nothing.")] = False,
    purge: Annotated[
        bool, typer.Option(help="Finish by rewriting SQLite's files, while writers wait.")
    ] = True,
) -> None:
    """Apply today's redaction rules to stored events. Safe to interrupt and to run again."""
    where = Filter(time_option("--from", start), time_option("--to", end))
    if where.start and where.end and where.start > where.end:
        fail("--from is later than --to.")
    with opened_install():
        from ingest.rescan import Rescan
        from runbooks.tasks import fold

        job = Rescan(SYSTEM, where, fold)
        (job.preview if dry_run else job.run)(_show_progress)
        counts = job.counts
        verb = "to change" if dry_run else "changed"
        print(
            f"{counts.scanned:,} scanned, {counts.changed:,} {verb}, "
            f"{counts.findings:,} new findings, {counts.failed:,} failed"
        )
        if not dry_run:
            fold()  # Which opens the new findings' alerts.
            if not (purge and job.purge()):
                step = "Wipe it as docs/secrets.md says" if purge else "Run with --purge"
                print(f"Replaced text may still be on disk. {step}.", file=sys.stderr)
    if counts.unsealed:
        fail(
            f"{counts.unsealed:,} events differ from their seals, and were left as they were. "
            "Run sandwatch audit verify."
        )
    if counts.failed:
        fail("A rule or plugin raised an error on some events, which were left as they were.")


def _show_progress(counts: "Counts") -> None:
    if counts.scanned and counts.scanned % _EVENTS_PER_PROGRESS_LINE == 0:
        print(f"{counts.scanned:,} scanned so far", file=sys.stderr)
