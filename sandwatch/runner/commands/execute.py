"""`sandwatch exec`."""

import getpass
import json
import secrets
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from sandwatch.policy.printing import say
from sandwatch.runner.commands import opening

if TYPE_CHECKING:
    from sandwatch.runner.messages import Request, Result
    from sandwatch.runner.runner import Runner

app = opening.new_app()

# As `timeout` and `env` have them.
STOPPED_STATUS, REFUSED_STATUS = 124, 126

Who = Annotated[str, typer.Option(help="As the bundle and toggles know the caller.")]


@app.command()
def execute(
    tool: Annotated[str, typer.Argument(help="Such as python, fetch or convert_table.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(help="NAME=VALUE. For a file, the value is its path.")
    ] = None,
    tenant: Who = "",
    user: Who = "",
    role: Who = "",
    endpoint: Who = "",
    session: Who = "",
    out: Annotated[Path | None, typer.Option(help="Save artifacts in this folder.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    settings: opening.SettingsFile = None,
    bundle: opening.BundleFile = None,
    events: opening.EventsFile = None,
) -> None:
    """Run one tool call in a sandbox. Exits as it does, or 124 if stopped and 126 if refused."""
    opening.require_policy(bundle)
    with opening.opened(settings, bundle, events, ephemeral=True) as runner:
        from sandwatch.runner.messages import Request

        session = session or f"exec-{secrets.token_hex(4)}"
        caller = {"tenant": tenant, "user": user, "role": role, "endpoint": endpoint}
        values = _values(runner, tool, arguments or [], tenant, session)
        try:
            given = caller | {"tool": tool, "arguments": values, "session": session}
            request = msgspec.convert(given, Request)
        except msgspec.ValidationError as error:
            opening.fail(f"The call cannot be read: {error}")
        result = _call(runner, request)
        if result.confirmation and _person_agrees(request):
            runner.confirmations.approve(result.confirmation, getpass.getuser())
            result = _call(
                runner, msgspec.structs.replace(request, confirmation=result.confirmation)
            )
        _print(result, as_json=as_json)
        _save(runner, result, out)
    if result.status != "completed":
        why = " ".join([f"({result.reason}).", result.remedy or result.message])
        status = REFUSED_STATUS if result.status == "refused" else STOPPED_STATUS
        opening.fail(f"The call was {result.status} {why}", status)
    raise typer.Exit(result.exit_code or 0)


def _values(
    runner: "Runner", tool: str, words: list[str], tenant: str, session: str
) -> dict[str, object]:
    from sandwatch.runner.artifacts import Rejected
    from sandwatch.runner.tools.parameters import File, Integer

    known = runner.settings.all_tools().get(tool)
    values: dict[str, object] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or name in values:
            opening.fail("Give each argument once, as NAME=VALUE.")
        parameter, values[name] = known and known.parameters.get(name), value
        if isinstance(parameter, Integer) and value.removeprefix("-").isdecimal():
            values[name] = int(value[:100])
        elif isinstance(parameter, File):
            try:
                with Path(value).open("rb") as file:
                    data = file.read(runner.artifacts.max_bytes + 1)
                kept = runner.artifacts.add(
                    name, data, tenant=tenant, session=session, tags=["upload"]
                )
            except (OSError, Rejected) as error:
                opening.fail(f"The file for {name} cannot be used: {error}")
            values[name] = kept.handle
    return values


def _call(runner: "Runner", request: "Request") -> "Result":
    """In a thread, so that an interruption stops the call as cleanly as a toggle does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ThreadPoolExecutor(1) as pool:
        calling = pool.submit(runner.call, request)
        try:
            return calling.result()
        except KeyboardInterrupt:
            runner.stop()
            return calling.result()


def _person_agrees(request: "Request") -> bool:
    if not sys.stdin.isatty():
        say("Only a person at a terminal can confirm this call.", err=True)
        return False
    say(f"{request.tool} cannot be undone. Its arguments:", json.dumps(request.arguments), err=True)
    return typer.confirm("Run it?", err=True)


def _print(result: "Result", *, as_json: bool) -> None:
    if as_json:
        typer.echo(msgspec.json.encode(result))
        return
    for text, stream in ((result.stdout, sys.stdout), (result.stderr, sys.stderr)):
        if text and stream.isatty():  # It must not obey a sandbox's escape sequences.
            say(text.replace("\r\n", "\n").removesuffix("\n"), err=stream is sys.stderr)
        else:
            stream.buffer.write(text.encode())
            stream.flush()
    for name in result.blocked_syscalls:
        say(f"The syscall {name} was blocked.", err=True)
    for name, why in result.rejected_files.items():
        say(f"The file {name} was not kept: {why}.", err=True)


def _save(runner: "Runner", result: "Result", folder: Path | None) -> None:
    for artifact in result.artifacts:
        found = runner.artifacts.find(
            artifact.handle, tenant=artifact.tenant, session=artifact.session
        )
        if not (folder and found):
            say(f"The call made {artifact.name}. Give --out FOLDER to keep it.", err=True)
            continue
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # The sandbox chose the name, so it replaces nothing.
            with (folder / artifact.name).open("xb") as file:
                file.write(found[1])
        except OSError as error:
            opening.fail(f"{artifact.name} cannot be saved: {error}")
