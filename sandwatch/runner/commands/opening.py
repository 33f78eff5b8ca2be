"""What the three commands share: their options, and a runner made from them."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from sandwatch.client import Client
from sandwatch.client.options import BundleHook, ToggleHook, chosen_folder
from sandwatch.policy.bundle import MAX_BUNDLE_BYTES, Bundle
from sandwatch.policy.printing import say
from sandwatch.policy.reading import BundleError, read_bundle
from sandwatch.runner.authority import Authority, LocalAuthority

if TYPE_CHECKING:
    from sandwatch.runner.runner import Runner

SettingsFile = Annotated[
    Path | None,
    typer.Option("--settings", envvar="SANDWATCH_RUNNER_SETTINGS", help="A file in TOML."),
]
BundleFile = Annotated[
    Path | None, typer.Option("--bundle", help="Enforce this file, with no console.")
]
EventsFile = Annotated[
    Path | None, typer.Option("--events", help="With no console, add events to this file.")
]

_START_SECONDS = 10


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def fail(message: str, status: int = 1) -> NoReturn:
    say(message, err=True)
    raise typer.Exit(status)


def has_console() -> bool:
    return bool(os.environ.get("SANDWATCH_URL") or os.environ.get("SANDWATCH_TOKEN"))


def require_policy(bundle: Path | None) -> None:
    if not (bundle or has_console()):
        fail("Set SANDWATCH_URL and SANDWATCH_TOKEN to a console's, or give --bundle FILE.")


def state_folder() -> Path:
    return chosen_folder(None, os.environ.get("SANDWATCH_TOKEN", "").strip())


@contextmanager
def opened(
    settings: Path | None, bundle: Path | None, events: Path | None, *, ephemeral: bool
) -> Iterator["Runner"]:
    if sys.platform != "linux":
        fail("The runner needs Linux, for its namespaces and seccomp.")
    # Here, so that `sandwatch --help` works on any system.
    from sandwatch.runner.runner import Runner
    from sandwatch.runner.settings import read_settings
    from sandwatch.runner.vetting import check_unwritable

    def connect(on_toggle: ToggleHook, on_bundle: BundleHook) -> Authority:
        if has_console() and not bundle:
            if events:
                raise ValueError("--events is for use with --bundle: a console keeps the events")
            return Client(
                ephemeral=ephemeral,
                require_state=True,
                on_toggle=on_toggle,
                on_bundle=on_bundle,
                start_timeout=_START_SECONDS,
            )
        local = None
        if bundle:
            on_bundle(local := _read(bundle))
            check_unwritable(local, [bundle])
        log = closing.enter_context(events.open("ab", buffering=0)) if events else None
        return LocalAuthority(local, log.write if log else lambda line: None)

    logging.basicConfig(format="%(message)s", level=logging.WARNING if ephemeral else logging.INFO)
    with ExitStack() as closing:
        private = [state_folder(), *filter(None, [settings, events])]
        try:
            runner = Runner(read_settings(settings), connect, private=private)
        except (ValueError, OSError) as error:
            fail(f"The runner cannot start: {error}")
        closing.callback(runner.authority.close)
        closing.callback(runner.stop)
        yield runner


def _read(path: Path) -> Bundle:
    with path.open("rb") as file:
        data = file.read(MAX_BUNDLE_BYTES + 1)
    try:
        return read_bundle(data)
    except BundleError as error:
        fail("\n".join(f"{path}:{problem.line}: {problem.text}" for problem in error.problems))
