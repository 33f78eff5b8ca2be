"""`sandwatch web`, `worker`, `beat` and `migrate`: the parts of `up`, each in the foreground."""

import os
import sys
from typing import Annotated

import typer

from console.commands.install import (
    one_line_errors,
    opened_install,
    set_up_django,
    writable_data_dir,
)
from console.server import startup

web_app, worker_app, beat_app, migrate_app = (typer.Typer(add_completion=False) for _ in range(4))


@web_app.command()
def web(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
) -> None:
    """Serve pages, the API, ingest and the control protocol. Run any number."""
    from console.server.child import serve_web

    with one_line_errors():
        listener = startup.listen(host, port)
    url = startup.own_url(listener)
    os.environ.setdefault("SANDWATCH_PUBLIC_URL", url)
    _join("web", host)
    print(f"Sandwatch is listening at {url}", flush=True)
    serve_web(listener)


@worker_app.command()
def worker() -> None:
    """Run detectors, notifications, exports and upkeep. Run any number."""
    from console.server.child import run_worker

    _join("worker")
    print("The worker is running.", flush=True)
    run_worker()


@beat_app.command()
def beat() -> None:
    """Tell the workers when to look for work. Run one, or two for safety."""
    from console.server.child import run_beat

    _join("beat")
    print("The scheduler is running.", flush=True)
    run_beat()


@migrate_app.command()
def migrate() -> None:
    """Bring the databases up to this version, as every start does, and stop."""
    with opened_install():
        print("The databases are up to date.", file=sys.stderr)


def _join(role: str, host: str = "") -> None:
    from console.server.safety import broker_dangers, listening_dangers, refuse_if_unsafe

    with one_line_errors():
        writable_data_dir()
        set_up_django()
        # Before anything is migrated or sent.
        refuse_if_unsafe(*(listening_dangers(host) if role == "web" else broker_dangers()))
        from console.backups.gate import serve_between_restores

        serve_between_restores()
    with opened_install():
        from django.db import connection

        from console.nodes.reporting import keep_reporting

        connection.close()
        keep_reporting(role)
