"""`sandwatch import`: load events from files."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from console.commands.import_reports import Summary, progress_bar
from console.commands.install import fail, one_line_errors, opened_install
from ingest.compression import chunks_of
from ingest.occurrences import Occurrences
from ingest.pipeline import events_of
from ingest.previews import as_sent
from ingest.receipts import Report
from ingest.sources.interface import Hints
from ingest.sources.mapping import Mapping, read_mapping
from ingest.sources.reading import Reading
from ingest.sources.registry import AUTO, SOURCES, source_named
from ingest.sources.times import date_order, zone_named
from sandwatch.redaction import Redactor
from trust.actors import SYSTEM
from trust.errors import Invalid, TooLarge

Loader = Callable[[Reading, Report], None]

_STDIN = Path("-")

app = typer.Typer(add_completion=False)


@app.command()
def import_file(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Files, gzip, zstd or folders; - is stdin."),
    ],
    source: Annotated[
        str, typer.Option(help=f"One of {', '.join(SOURCES)}, or a saved mapping's name.")
    ] = AUTO,
    mapping: Annotated[Path | None, typer.Option(help="A field mapping in YAML.")] = None,
    timezone: Annotated[
        str, typer.Option(help="Of times that name none, such as Europe/Paris. UTC by default.")
    ] = "",
    dates: Annotated[str, typer.Option(help="day-first or month-first, for 03/04/2026.")] = "",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the redacted events and store nothing.")
    ] = False,
) -> None:
    """Load events from files. Loading them again adds nothing."""
    summary = Summary(sys.stderr if dry_run else sys.stdout)
    with one_line_errors(), ExitStack() as stack:
        zone_named(timezone or "UTC")
        deny_rules = [*filter(None, os.environ.get("SANDWATCH_OPA_DENY_RULES", "").split(","))]
        hints = Hints(opa_deny_rules=deny_rules, timezone=timezone, dates=date_order(dates))
        files = [file for path in paths for file in _files_in(path)]
        wanted = _mapping_in(mapping, source) if mapping else source
        load: Loader
        if dry_run:
            if isinstance(wanted, str) and wanted != AUTO:
                source_named(wanted)
            load = _printer(stack.enter_context(closing(Occurrences())))
        else:
            stack.enter_context(opened_install())
            from ingest.importing import import_reading
            from ingest.mappings.queries import resolve_source

            wanted = resolve_source(wanted) if isinstance(wanted, str) else wanted
            load = partial(import_reading, SYSTEM)
        for file in files:
            report, cause = Report(), ""
            try:
                with progress_bar(None if file == _STDIN else file, quiet=dry_run) as stream:
                    load(Reading(wanted, chunks_of(stream), hints), report)
            except BrokenPipeError:
                raise  # Whoever read the dry run has seen enough.
            except (Invalid, TooLarge, OSError) as error:
                cause = f"{error.strerror}." if isinstance(error, OSError) else str(error)
            summary.add("stdin" if file == _STDIN else str(file), report, cause)
    summary.finish()
    if summary.has_faults:
        raise typer.Exit(1)


def _files_in(path: Path) -> Iterator[Path]:
    if path != _STDIN and not path.exists():
        fail(f"There is no file or folder {path}.")
    if path == _STDIN or not path.is_dir():
        yield path
        return
    found = [file for file in path.rglob("*") if file.is_file()]
    shown = [f for f in found if not any(p.startswith(".") for p in f.relative_to(path).parts)]
    if not shown:
        fail(f"The folder {path} holds no files.")
    yield from sorted(shown)


def _mapping_in(path: Path, source: str) -> Mapping:
    if source != AUTO:
        fail("Give --source or --mapping; a mapping names its source itself.")
    try:
        return read_mapping(path.stem, path.read_bytes())
    except (OSError, Invalid) as error:
        fail(f"{path}: {error.strerror if isinstance(error, OSError) else error}")


def _printer(met: Occurrences) -> Loader:
    redactor, file_numbers = Redactor(None), count()

    def print_events(reading: Reading, report: Report) -> None:
        number = next(file_numbers)
        for stored in events_of(SYSTEM, reading, report, redactor, id_key=None):
            if number and stored.id.startswith("record-"):
                stored.id += f"-{number}"
            if met.count(f"{stored.time}/{stored.id}") > 1:
                report.duplicates += 1
                continue
            report.accepted += 1
            # In ASCII, so that it cannot drive a terminal.
            print(json.dumps(as_sent(stored)))

    return print_events
