"""A channel with someone at its other end: a receiver on loopback that takes every message."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from runbooks.notifications.actions import add_channel, change_channel
from runbooks.notifications.routing import Routing
from trust.actors import SYSTEM
from trust.errors import Conflict, Invalid

_CHANNEL = "on-call"


class _Receiver(BaseHTTPRequestHandler):
    timeout = 5

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(HTTPStatus.NO_CONTENT)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        """Nobody reads them."""


@contextmanager
def on_call_channel() -> Iterator[None]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Receiver) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            # A console that is not on loopback may not call there, and then goes without.
            with suppress(Invalid):
                _point_at(f"http://127.0.0.1:{server.server_port}/on-call")
            yield
        finally:
            server.shutdown()


def _point_at(url: str) -> None:
    try:
        add_channel(SYSTEM, _CHANNEL, "webhook", {"url": url})
    except Conflict:
        change_channel(SYSTEM, _CHANNEL, Routing(), {"url": url})
