"""Serves the routes on loopback, to holders of a key."""

import hmac
import logging
import os
import secrets
import socket
import sys
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from sandwatch.runner.api.routes import APPROVER, CALLER, Asked, Reply, Routes, problem
from sandwatch.runner.probes.rounds import Prober
from sandwatch.runner.runner import Runner

MAX_JSON_BYTES = 1024 * 1024
IDLE_SECONDS = 10
# Beyond those that running calls hold, so that overload can still be answered.
SPARE_CONNECTIONS = 128
_SHORTEST_KEY = 32

logger = logging.getLogger("sandwatch.runner")


def load_keys(folder: Path) -> dict[str, str]:
    """By role. Each is made at the first start, for its owner's eyes only."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    keys = {}
    for role in (CALLER, APPROVER):
        path = folder / f"{role}.key"
        if not path.exists():
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(secrets.token_hex(32))
        keys[role] = path.read_text().strip()
        if len(keys[role]) < _SHORTEST_KEY:
            raise ValueError(f"{path} holds too short a key: delete it to have a new one made")
    return keys


class Server(ThreadingHTTPServer):
    request_queue_size = SPARE_CONNECTIONS
    # So that a call which a shutdown has stopped is still answered.
    daemon_threads = False

    def __init__(self, port: int, runner: Runner, prober: Prober, keys: Mapping[str, str]) -> None:
        self.routes, self.keys = Routes(runner, prober), keys
        self.max_upload_bytes = runner.artifacts.max_bytes
        self._room = threading.Semaphore(runner.settings.concurrent_calls + SPARE_CONNECTIONS)
        super().__init__(("127.0.0.1", port), _Handler)

    def server_bind(self) -> None:
        """Without the parent's look-up of its own name."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._room.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._room.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # An error's text may quote a request, which is not redacted.
        if not isinstance(error := sys.exception(), ConnectionError):
            logger.error("A request failed (%s)", type(error).__name__)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = IDLE_SECONDS
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        status, content = self._answer()
        is_file = isinstance(content, bytes)
        body = content if isinstance(content, bytes) else msgspec.json.encode(content)
        self.send_response(status)
        self.send_header("Content-Type", f"application/{'octet-stream' if is_file else 'json'}")
        self.send_header("Content-Length", str(len(body)))
        if status in (429, 503):
            self.send_header("Retry-After", "1" if status == 429 else "30")
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def _answer(self) -> Reply:
        path, _, query = self.path.partition("?")
        if not (route := self.server.routes.find(self.command, path)):
            return problem(404, "There is no such path.")
        role, handler, name = route
        given = self.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Bearer {self.server.keys[role]}".encode()):
            return problem(401, f"Send the content of {role}.key as a bearer token.")
        length = self.headers.get("Content-Length", "0" if self.command == "GET" else "")
        if not (length.isdecimal() and len(length) < 20):
            return problem(411, "Send a Content-Length.")
        most = self.server.max_upload_bytes if "/artifacts/" in path else MAX_JSON_BYTES
        if int(length) > most:
            return problem(413, f"The body is over {most} bytes.")
        if len(body := self.rfile.read(int(length))) < int(length):
            return problem(400, "The body ended early.")
        try:
            return handler(Asked(name, dict(parse_qsl(query)), body))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return problem(400, f"The request cannot be read: {error}")
        except Exception:
            self.server.handle_error(self.request, self.client_address)
            return problem(500, "The runner failed. The call may or may not have run.")

    def log_message(self, format: str, *args: Any) -> None:
        """Events are the record, and a request line is not redacted."""
