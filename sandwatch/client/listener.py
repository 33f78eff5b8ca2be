"""Takes the console's call, and answers with the confirmation."""

import logging
import secrets
import selectors
import socket
import socketserver
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

import msgspec

from sandwatch.client.keeper import Keeper
from sandwatch.control.messages import MAX_STATE_BYTES, PROOF_HEADER, Control, is_proven, proof
from sandwatch.signatures import Signed

# Bounds the threads and memory that strangers can take from the host. The poll still works.
MAX_CALLERS = 8

logger = logging.getLogger("sandwatch.client")


class Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    timeout = 0

    def __init__(self, address: tuple[str, int], advertise: str, keeper: Keeper) -> None:
        host = address[0]
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__(address, _Handler)
        authority = f"[{host}]" if ":" in host else host
        url = advertise or f"http://{authority}:{self.server_address[1]}/"
        self.control = Control(url, secrets.token_bytes(32))
        self.keeper = keeper
        self._callers = threading.Semaphore(MAX_CALLERS)
        self._stopping, self._stop = socket.socketpair()

    def run(self) -> None:
        # `serve_forever` would wake twice a second, and take as long to notice a stop.
        with selectors.DefaultSelector() as selector:
            selector.register(self, selectors.EVENT_READ)
            selector.register(self._stopping, selectors.EVENT_READ)
            while all(key.fileobj is self for key, _ in selector.select()):
                self.handle_request()
        self.close()

    def stop(self) -> None:
        with suppress(OSError):
            self._stop.send(b".")

    def close(self) -> None:
        for own in (self.socket, self._stopping, self._stop):
            own.close()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._callers.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        finally:
            self._callers.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        logger.debug("A call to the control URL failed", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: Listener
    timeout = 5

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_STATE_BYTES:
            return self.send_error(413)
        body, key = self.rfile.read(int(length)), self.server.control.key
        if not is_proven(key, "push", body, self.headers.get(PROOF_HEADER, "")):
            return self.send_error(401)
        try:
            signed = msgspec.json.decode(body, type=Signed)
        except (ValueError, msgspec.DecodeError):
            return self.send_error(400)
        reply = msgspec.json.encode(self.server.keeper.offer(signed))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.send_header(PROOF_HEADER, proof(key, "reply", reply))
        self.end_headers()
        self.wfile.write(reply)
        return None

    def log_message(self, format: str, *args: Any) -> None:
        """The host's stderr is not ours."""
