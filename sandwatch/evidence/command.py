"""`sandwatch verify`: check an evidence pack offline."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from sandwatch.evidence.errors import Unverified
from sandwatch.evidence.verify import Verified, verify_pack

app = typer.Typer(add_completion=False)


@app.command()
def verify(
    pack: Annotated[Path, typer.Argument(help="The zip, or the folder that it was unpacked to.")],
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The install's root key, from outside the pack."),
    ] = None,
    checkpoint: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A checkpoint that you kept. It may be repeated."),
    ] = None,
) -> None:
    """Check an evidence pack. Needs no server, database or network."""
    try:
        verified = verify_pack(pack, key, checkpoint or ())
    except Unverified as error:
        sys.exit(f"sandwatch: Not verified. {_printable(str(error))}")
    if verified.manifest.gaps.keys() & {"integrity", "unreconciled"}:
        sys.exit(
            "sandwatch: Not verified. The pack is as it was signed, but says that the install's "
            "records had been tampered with or damaged. See the first rows of tables/gaps.csv."
        )
    for line in _report(verified, key):
        print(_printable(line))


def _report(found: Verified, key: Path | None) -> Iterator[str]:
    manifest, subject, log = found.manifest, found.manifest.subject, found.log
    yield f"Verified: {subject.title}"
    yield f"  Period      {subject.start:%Y-%m-%d %H:%M:%S} to {subject.end:%Y-%m-%d %H:%M:%S} UTC"
    yield f"  Made        {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC by {manifest.made_by}"
    container = "in the zip as it was exported" if found.as_exported else "unpacked or zipped anew"
    yield f"  Files       {len(manifest.files)} as signed, {container}"
    hidden = f"up to {log.withheld:,}" if log.withheld else "none"
    yield f"  Audit log   {log.shown:,} entries proved in a chain of {log.size:,}"
    yield f"              {hidden} of the period's are withheld or expired"
    if subject.events != "none":
        whole = "no sealed one is missing" if subject.events == "all" else "they are a selection"
        yield f"  Events      {found.events:,} match their seals; {whole}"
    for each in found.checkpoints:
        yield f"  Checkpoint  of {each.time:%Y-%m-%d %H:%M} UTC holds, up to entry {each.size:,}"
    gaps = ", ".join(f"{kind} ({count:,})" for kind, count in manifest.gaps.items())
    yield f"  Gaps        {gaps or 'none stated'}"
    yield f"  Root key    {found.root_hash}" + (f", as in {key}" if key else "")
    if not key and not found.checkpoints:
        yield ""
        yield "Warning: the key came only from the pack itself, so anyone could have made it."
        yield "Get the install's root key by another way, and pass it with --key."
    elif not key:
        yield ""
        yield "No --key was given, but your checkpoint is signed under the pack's root key."
    if not found.checkpoints:
        yield ""
        yield "Without --checkpoint, a log that the key's holder rewrote or cut would pass too."


def _printable(text: str) -> str:
    """A pack chooses its own names, and must not steer the terminal with them."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
