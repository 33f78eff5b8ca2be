"""Real sandboxes, and loopback servers that stand for the world outside them."""

import json
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

from tests.support.install import SANDWATCH, bearer
from tests.support.programs import find_program


@pytest.fixture
def bwrap():
    return find_program("bwrap")


@contextmanager
def site(tls=None):
    """Serves `pages`, echoes headers at /echo, and streams at /endless until it is hung up on."""
    seen = SimpleNamespace(
        pages={"/": b"hello"}, requests=[], streaming=threading.Event(), hung_up=threading.Event()
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=sent))
            if self.path == "/endless":
                self.stream()
                return
            body = str(self.headers).encode() if self.path == "/echo" else seen.pages.get(self.path)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", len(body or b""))
            self.end_headers()
            self.wfile.write(body or b"")

        do_POST = do_GET

        def stream(self):
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                for sent in range(30_000):
                    self.wfile.write(b"part\n")
                    time.sleep(0.002)
                    if sent == 200:
                        seen.streaming.set()
                return
            seen.hung_up.set()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        seen.port = server.server_port
        try:
            yield seen
        finally:
            server.shutdown()


@contextmanager
def runner_process(folder, env, *arguments):
    """`sandwatch runner`, once it is listening."""
    with ExitStack() as closing:
        process = closing.enter_context(
            subprocess.Popen(
                [SANDWATCH, "runner", "--port", "0", *map(str, arguments)],
                env=env | {"SANDWATCH_CLIENT_DIR": str(folder)},
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        closing.callback(process.terminate)
        url = process.stdout.readline().split()[-1]

        def call(tool, **arguments):
            request = {"tool": tool, "arguments": arguments, "session": "s-1", "role": "analyst"}
            key = bearer((folder / "caller.key").read_text())
            return requests.post(f"{url}/v1/calls", json.dumps(request), headers=key).json()

        yield SimpleNamespace(process=process, url=url, call=call)


def descendants(pid):
    """Zombies too."""
    found = set()
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, listing.read_text().split()):
                found |= {child, *descendants(child)}
    return found
