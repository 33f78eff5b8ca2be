"""One supervised process: `python -m console.server.child ROLE`."""

import importlib
import os
import resource
import socket
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import django
from django.conf import settings

from console.server.metric_files import allocate_metric_files
from trust.garbage import collect_less_often

LISTENER_FD = "SANDWATCH_LISTENER_FD"
OPEN_FILES = 16_384
WORKER_THREADS = 6


def serve_web(listener: socket.socket) -> None:
    import uvicorn
    from django.core.signals import request_started

    from trust.http.connections import LimitedProtocol
    from trust.redaction import server_redactor

    config = uvicorn.Config(
        "console.asgi:application",
        lifespan="on",
        http=LimitedProtocol,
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
    # Each runner holds a connection, and the usual soft limit is 1,024 files.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    # Loaded now, so that the first request, which may be a responder's click, does not pay for it.
    importlib.import_module(settings.ROOT_URLCONF)
    server_redactor()
    _use_pool(request_started)
    collect_less_often()
    uvicorn.Server(config).run([listener])


def _web() -> None:
    serve_web(socket.socket(fileno=int(os.environ[LISTENER_FD])))


def run_worker() -> None:
    from celery.signals import task_prerun

    from console.server.celery import app

    _use_pool(task_prerun)
    app.loader.import_default_modules()
    collect_less_often()
    # Its warning about root names an option that `sandwatch up` does not have.
    warnings.filterwarnings("ignore", module="celery.platforms")
    # Threads, so that a slow webhook holds up no detector.
    options = ["--pool=threads", f"--concurrency={WORKER_THREADS}"]
    unused = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", *options, *unused])


def run_beat() -> None:
    from console.server.celery import app

    app.start(["--quiet", "beat"])


def _use_pool(start_of_work: Any) -> None:
    if settings.DATABASE_URL:
        from console.server.postgres.base import borrow_from_pool

        start_of_work.connect(borrow_from_pool)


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
    allocate_metric_files()
    django.setup()
    from console.backups.gate import serve_between_restores

    serve_between_restores()
    ROLES[sys.argv[1]]()
