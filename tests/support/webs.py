"""One `sandwatch web` process, with no worker beside it."""

import re
import subprocess
from contextlib import contextmanager

import requests

from tests.support.waiting import wait_for


@contextmanager
def web_node(install, *wrapper):
    """`wrapper` is a command that runs it, such as one that limits it."""
    with install.log.open("w") as log:
        install.process = subprocess.Popen(
            [*wrapper, install.program, "web", "--port", "0"],
            env=install.env,
            cwd=install.folder,
            stdout=log,
            stderr=log,
        )

    def address():
        assert install.process.poll() is None, install.log.read_text()
        return re.search(r"is listening at (\S+)", install.log.read_text())

    try:
        install.url = wait_for(address, 120)[1]
        wait_for(lambda: requests.get(f"{install.url}/readyz").ok, 60)
        yield install
    finally:
        install.stop()
