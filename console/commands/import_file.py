"""`sandwatch import`: load events from a file."""

import json
import os
import sys
from typing import Annotated

import msgspec
import typer

from ingest.pipeline import MAX_FILE_BYTES, Upload, prepare
from ingest.receipts import Receipt
from ingest.sources.interface import Hints
from ingest.sources.registry import SOURCES
from sandwatch.events import Event
from sandwatch.redaction import Redactor
from trust.actors import SYSTEM
from trust.errors import Refused

app = typer.Typer(add_completion=False)


@app.command()
def import_file(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="May be gzipped; - is stdin.")],
    source: Annotated[str, typer.Option(help=f"One of {', '.join(SOURCES)}.")] = "native",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the redacted events and store nothing.")
    ] = False,
) -> None:
    """Load events from a file. Loading it again adds nothing."""
    data = file.read(MAX_FILE_BYTES + 1)
    try:
        receipt = _preview(source, data) if dry_run else _store(source, data)
    except Refused as error:
        sys.exit(str(error))
    for rejection in receipt.rejected:
        print(f"Record {rejection.index + 1}: {rejection.error}", file=sys.stderr)
    print(
        f"{receipt.accepted:,} accepted, {receipt.duplicates:,} duplicate, "
        f"{receipt.skipped:,} skipped, {receipt.rejected_count:,} rejected",
        file=sys.stderr if dry_run else sys.stdout,
    )
    if receipt.rejected:
        raise typer.Exit(1)


def _preview(source: str, data: bytes) -> Receipt:
    deny_rules = [*filter(None, os.environ.get("SANDWATCH_OPA_DENY_RULES", "").split(","))]
    hints = Hints(opa_deny_rules=deny_rules)
    upload = Upload(SYSTEM, source, data, hints=hints, max_bytes=MAX_FILE_BYTES)
    receipt, seen = Receipt(0, 0, []), set()
    for stored in prepare(upload, receipt, Redactor(None), id_key=None):
        if (stored.time, stored.id) in seen:
            receipt.duplicates += 1
            continue
        seen.add((stored.time, stored.id))
        receipt.accepted += 1
        event = Event(**{name: getattr(stored, name) for name in Event.__struct_fields__})
        print(json.dumps(msgspec.to_builtins(event)))  # In ASCII, so it cannot drive a terminal.
    return receipt


def _store(source: str, data: bytes) -> Receipt:
    from console.commands.install import opened_install

    with opened_install():
        from ingest.importing import import_events

        return import_events(SYSTEM, source, data)
