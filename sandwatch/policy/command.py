"""`sandwatch policy`: bundles that are kept in git."""

import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from sandwatch.client.connection import CallFailed
from sandwatch.policy.bundle import MAX_BUNDLE_BYTES, Bundle, content_hash
from sandwatch.policy.changes import compare
from sandwatch.policy.printing import deploy_lines, diff_lines, say
from sandwatch.policy.reading import BundleError, read_bundle
from sandwatch.policy.remote import ask
from sandwatch.policy.schema import bundle_schema
from sandwatch.policy.syntax import decode

WIDENS_STATUS = 3

File = Annotated[str, typer.Argument(help="A bundle in YAML or JSON; - is standard input.")]
Fleet = Annotated[str, typer.Option(help="The fleet's name.")]
Reason = Annotated[str, typer.Option(help="Why, for the record.")]


class Mode(StrEnum):
    OBSERVE = "observe"
    ENFORCE = "enforce"


app = typer.Typer(
    help="Check, compare and ship bundles. The console is at SANDWATCH_URL, with SANDWATCH_TOKEN.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def validate(
    files: Annotated[list[str], typer.Argument(help="Bundles; - is standard input.")],
) -> None:
    """Check bundles, and print the content hash of each. Needs no console."""
    failed = False
    for file in files:
        try:
            bundle = _read(file)[1]
            say(f"{bundle.name} is valid: {content_hash(bundle)}")
        except typer.Exit:
            failed = True
    raise typer.Exit(int(failed))


@app.command()
def diff(
    first: Annotated[str, typer.Argument(help="A file, or a version such as default@7.")],
    second: Annotated[str | None, typer.Argument(help="What the first is changed into.")] = None,
    fleet: Fleet = "default",
    fail_if_widening: Annotated[
        bool, typer.Option("--fail-if-widening", help=f"Then exit with {WIDENS_STATUS}.")
    ] = False,
) -> None:
    """Say what changes between two bundles or, given one, from what the fleet has now."""
    new = _bundle(second or first)
    if second:
        old: Bundle | None = _bundle(first)
    else:
        deployed = _ask("fleets", fleet)["version"]
        old = _fetch(deployed)[1] if deployed else None
    found = compare(old, new)
    say(*diff_lines(found))
    if fail_if_widening and found.widening:
        raise typer.Exit(WIDENS_STATUS)


@app.command()
def push(
    file: File,
    changelog: Annotated[str, typer.Option("--changelog", "-m", help="Why it changes.")],
    author: Annotated[
        str | None, typer.Option(help="The user who wrote it, if automation pushes it.")
    ] = None,
    commit: Annotated[str | None, typer.Option(help="The commit that holds it.")] = None,
    ticket: Annotated[str | None, typer.Option(help="The ticket that asked for it.")] = None,
) -> None:
    """Save a bundle as its next version, and print that version. Nothing is deployed."""
    origin = {"author": author, "commit": commit, "ticket": ticket}
    say(_ask("bundles", source=_read(file)[0], changelog=changelog, **origin)["label"])


@app.command()
def pull(
    version: Annotated[
        str | None, typer.Argument(help="Such as default@7, or a name for its newest version.")
    ] = None,
    fleet: Fleet = "default",
) -> None:
    """Print a version as it was written or, given none, the one that the fleet has now."""
    label = version or _ask("fleets", fleet)["version"] or _fail(f"Fleet {fleet} has no bundle.")
    sys.stdout.buffer.write(_fetch(label)[0].encode())


@app.command()
def deploy(
    version: Annotated[str, typer.Argument(help="Such as default@7.")],
    reason: Reason,
    fleet: Fleet = "default",
    mode: Annotated[Mode | None, typer.Option(help="Leave out to keep the fleet's.")] = None,
) -> None:
    """Deploy a version, and print the deploy's number. One that widens waits for approval."""
    _report(_ask("deploys", version=version, fleet=fleet, mode=mode, reason=reason))


@app.command()
def show(number: Annotated[int, typer.Argument(help="Of the deploy.")]) -> None:
    """Print a deploy's status, with the changes and the replay that its approver reviews."""
    say(*deploy_lines(_ask("deploys", number)))


@app.command()
def approve(
    number: Annotated[int, typer.Argument(help="Of the deploy that waits.")],
    reason: Reason,
    link: Annotated[list[str] | None, typer.Option(help="To evidence that you reviewed.")] = None,
) -> None:
    """Approve someone else's deploy, which puts it in force."""
    _report(_ask("deploys", number, "approve", reason=reason, links=link))


@app.command()
def schema() -> None:
    """Print the JSON Schema of a bundle."""
    typer.echo(bundle_schema(), nl=False)


def _bundle(name: str) -> Bundle:
    is_version = name.rpartition("@")[2].isdecimal() and "@" in name and not Path(name).exists()
    return (_fetch(name) if is_version else _read(name))[1]


def _read(file: str) -> tuple[str, Bundle]:
    try:
        with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as opened:
            data = opened.read(MAX_BUNDLE_BYTES + 1)
    except OSError as error:
        _fail(f"Cannot read {file}: {error.strerror}.")
    return _parsed(file, data)


def _fetch(label: str) -> tuple[str, Bundle]:
    return _parsed(label, _ask("bundles", label)["source"])


def _parsed(origin: str, data: bytes | str) -> tuple[str, Bundle]:
    try:
        return decode(data), read_bundle(data)
    except BundleError as error:
        _fail("\n".join(f"{origin}:{problem.line}: {problem.text}" for problem in error.problems))


def _ask(*path: object, **fields: object) -> dict[str, Any]:
    try:
        return ask(*path, send=fields or None)
    except CallFailed as error:
        _fail(str(error))


def _report(deploy: dict[str, Any]) -> None:
    say(*deploy_lines(deploy), err=True)
    say(str(deploy["id"]))


def _fail(message: str) -> NoReturn:
    say(message, err=True)
    raise typer.Exit(1)
