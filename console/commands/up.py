"""`sandwatch up`: the whole console, with no configuration and no other server."""

import os
import signal
import sys
import time
import urllib.request
from typing import Annotated

import typer

from console import folders
from console.commands.install import (
    fail,
    one_line_errors,
    opened_install,
    set_up_django,
    writable_data_dir,
)
from console.server import startup
from console.server.supervisor import Child, stop

app = typer.Typer(add_completion=False)

TICK_SECONDS = 0.1
# A web process that dies this often before it ever answers will not do better next time.
FAILED_STARTS = 3
# A real install's settings: the demo must not fill its stores, beat for it or rotate its secrets.
NOT_FOR_THE_DEMO = (
    "DATABASE_URL",
    "EVENT_STORE_URL",
    "BROKER_URL",
    "KEYS_DIR",
    "HEARTBEAT_URL",
    "ROTATION_HOOK_URL",
    "ROTATION_HOOK_SECRET",
)


@app.command()
def up(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    demo: Annotated[bool, typer.Option("--demo", help="Add a simulated fleet.")] = False,
) -> None:
    """Migrate, then run the web, worker and beat processes until stopped."""
    from console.server.child import LISTENER_FD
    from console.server.safety import listening_dangers, refuse_if_unsafe

    stopping: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stopping.append(number))
    if demo and not os.environ.get("SANDWATCH_DATA_DIR"):
        os.environ["SANDWATCH_DATA_DIR"] = f"{folders.default_data_dir()}-demo"
    if demo:
        for name in NOT_FOR_THE_DEMO:
            os.environ.pop(f"SANDWATCH_{name}", None)

    with one_line_errors():
        listener = startup.listen(host, port)
        folder = writable_data_dir()
        startup.claim(folder, demo=demo)
    url = startup.own_url(listener)
    if host in ("0.0.0.0", "::") and "SANDWATCH_PUBLIC_URL" not in os.environ:
        os.environ.setdefault("SANDWATCH_ALLOWED_HOSTS", "*")
        print("Set SANDWATCH_PUBLIC_URL to the address that people use.", file=sys.stderr)
    os.environ.setdefault("SANDWATCH_PUBLIC_URL", url)
    os.environ[LISTENER_FD] = str(listener.fileno())
    os.environ["SANDWATCH_OWN_URL"] = url
    if os.environ.get("SANDWATCH_DATABASE_URL"):
        with one_line_errors():
            set_up_django()
            refuse_if_unsafe(*listening_dangers(host))
    with opened_install():
        if demo:
            from console.demo.staging import set_the_stage

            print("Setting up the simulated fleet…", file=sys.stderr)
            set_the_stage()
        greeting = _greeting(demo=demo, first_run=not folders.has_served(folder))

    web = Child("web", inherited_fds=[listener.fileno()])
    children, ready = [web, Child("worker"), Child("beat")], False
    try:
        while not stopping:
            for child in children:
                child.keep_running()
            if not ready and web.quick_deaths >= FAILED_STARTS:
                fail("The web process cannot start; its error is above.")
            if not ready and (ready := _is_ready(url)):
                folders.remember_url(folder, os.environ["SANDWATCH_PUBLIC_URL"])
                print(greeting, flush=True)
                children += [Child("demo")] if demo else []
            time.sleep(TICK_SECONDS)
    finally:
        # The simulated runners say goodbye while there is still a console to hear it.
        stop([child for child in children if child.role == "demo"])
        stop(children)
    print("Sandwatch has stopped.", file=sys.stderr)


def _greeting(*, demo: bool, first_run: bool) -> str:
    from django.conf import settings
    from django.db import connection

    from ingest.storage import event_store
    from trust.actors import SYSTEM
    from trust.people.actions import ensure_admin
    from trust.people.sign_in import create_link

    lines = [f"Sandwatch is running at {settings.PUBLIC_URL} (data in {settings.DATA_DIR})"]
    if demo or first_run:
        name = ensure_admin(SYSTEM, "demo-admin" if demo else "owner").name
        lines.append(f"Sign in as {name}, once, with {create_link(SYSTEM, name)}")
    # A restore could not replace databases that the supervisor kept open.
    connection.close()
    event_store().close()
    return "\n".join(lines)


def _is_ready(url: str) -> bool:
    from ingest.storage import is_disk_full

    # With a full disk no events are taken, but people can still sign in and set toggles.
    route = "healthz" if is_disk_full() else "readyz"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        direct.open(f"{url}/{route}", timeout=1).close()
    except OSError:
        return False
    return True
