import os
import socket
import subprocess
from contextlib import ExitStack, suppress

import pytest
import requests

from tests.support.programs import find_program
from tests.support.waiting import wait_for


class Opa:
    """A real OPA server on loopback."""

    def __init__(self, folder, arguments, token):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        self._url, self._http = f"http://{address}", requests.Session()
        command = [find_program("opa"), "run", "--server", "--skip-version-check"]
        self._process = subprocess.Popen(
            [*command, "--addr", address, "--log-level", "error", *arguments],
            cwd=folder,
            env=os.environ | {"SANDWATCH_TOKEN": token},
        )

    def is_up(self):
        assert self._process.poll() is None, "OPA has exited"
        with suppress(requests.ConnectionError):
            return self._http.get(f"{self._url}/health", timeout=30).ok

    def ask(self, path="sandwatch/decision", **given):
        reply = self._http.post(f"{self._url}/v1/data/{path}", json={"input": given}, timeout=30)
        assert reply.ok, reply.text
        return reply.json().get("result")

    def put(self, path, **body):
        reply = self._http.put(f"{self._url}/v1/{path}", timeout=30, **body)
        assert reply.ok, reply.text

    def stop(self):
        self._http.close()
        self._process.kill()
        self._process.wait()


@pytest.fixture
def start_opa(tmp_path):
    with ExitStack() as running:

        def start(*arguments, token=""):
            opa = Opa(tmp_path, arguments, token)
            running.callback(opa.stop)
            wait_for(opa.is_up)
            return opa

        yield start
