"""What `sandwatch up` claims before it starts anything: a port and a data folder."""

import errno
import fcntl
import os
import shutil
import socket
from pathlib import Path

from console import folders
from trust.errors import Conflict, Invalid


def listen(host: str, port: int) -> socket.socket:
    """The supervisor owns the socket, so connections wait in it while the web process restarts."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Conflict(
                f"Port {port} on {host} is already in use; choose another with --port."
            ) from None
        raise Invalid(f"Cannot listen on {host} port {port}: {error.strerror}.") from None


def own_url(listener: socket.socket) -> str:
    """Where this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def claim(folder: Path, *, demo: bool) -> None:
    """Lock the folder until this process ends, and clear what the last run left."""
    lock = os.open(folder / "up.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Conflict(f"Sandwatch is already running on the data folder {folder}.") from None
    marker = folders.demo_marker(folder)
    if demo and not marker.exists() and folders.holds_an_install(folder):
        raise Conflict(f"{folder} holds a real install; give the demo a folder of its own.")
    if not demo and marker.exists():
        raise Conflict(f"{folder} holds the demo; add --demo, or use another folder.")
    if demo:
        marker.touch()
    shutil.rmtree(folders.scratch(folder), ignore_errors=True)
    metrics = folders.scratch(folder) / "metrics"
    metrics.mkdir(parents=True)
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(metrics)
