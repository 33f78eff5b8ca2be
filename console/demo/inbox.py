"""A channel with someone at its other end: a receiver on loopback that takes every message."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from runbooks.notifications.actions import add_channel, remove_channel
from trust.actors import SYSTEM
from trust.errors import Invalid, NotFound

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
            remove_on_call_channel()
            url = f"http://127.0.0.1:{server.server_port}/on-call"
            # A console that is not on loopback may not call there, and then goes without.
            with suppress(Invalid):
                add_channel(SYSTEM, _CHANNEL, "webhook", {"url": url})
            yield
        finally:
            server.shutdown()
            remove_on_call_channel()


def remove_on_call_channel() -> None:
    """Its port closes with the process that listened."""
    with suppress(NotFound):
        remove_channel(SYSTEM, _CHANNEL)
