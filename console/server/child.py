"""One supervised process: `python -m console.server.child ROLE`."""

import importlib
import os
import socket
import sys
import threading
import warnings
from collections.abc import Callable

import django
from django.conf import settings

LISTENER_FD = "SANDWATCH_LISTENER_FD"
WORKER_THREADS = 6


def serve_web(listener: socket.socket) -> None:
    import uvicorn

    from trust.redaction import server_redactor

    config = uvicorn.Config(
        "console.asgi:application",
        lifespan="on",
        ws="none",
        log_config=None,
        # URLs hold sign-in links and search terms.
        access_log=False,
        server_header=False,
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        # Longer than senders keep an idle connection, so that we never close one as they reuse it.
        timeout_keep_alive=120,
        timeout_graceful_shutdown=3,
    )
    # Loaded now, so that the first request, which may be a responder's click, does not pay for it.
    importlib.import_module(settings.ROOT_URLCONF)
    server_redactor()
    uvicorn.Server(config).run([listener])


def _web() -> None:
    serve_web(socket.socket(fileno=int(os.environ[LISTENER_FD])))


def run_worker() -> None:
    from console.server.celery import app

    # Its warning about root names an option that `sandwatch up` does not have.
    warnings.filterwarnings("ignore", module="celery.platforms")
    # Threads, so that a slow webhook holds up no detector.
    options = ["--pool=threads", f"--concurrency={WORKER_THREADS}"]
    unused = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", *options, *unused])


def run_beat() -> None:
    from console.server.celery import app

    app.start(["--quiet", "beat"])


def _demo() -> None:
    from console.demo.main import simulate

    simulate()


ROLES: dict[str, Callable[[], None]] = {
    "web": _web,
    "worker": run_worker,
    "beat": run_beat,
    "demo": _demo,
}


def _die_with_supervisor() -> None:
    # Standard input is a pipe from the supervisor, which closes however that process ends.
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_die_with_supervisor, daemon=True).start()
    django.setup()
    ROLES[sys.argv[1]]()
