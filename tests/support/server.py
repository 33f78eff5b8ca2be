"""The real ASGI app on a real socket, in a thread, so that it shares the test's settings."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from tests.support.waiting import wait_for
from trust.http.connections import LimitedProtocol


@contextmanager
def serving(app, port=0):
    listener = socket.create_server(("127.0.0.1", port))
    config = uvicorn.Config(
        app, http=LimitedProtocol, lifespan="on", log_config=None, timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        wait_for(lambda: server.started or not thread.is_alive())
        assert server.started
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()
        listener.close()
