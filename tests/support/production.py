"""An install as in production: PostgreSQL, Redis, two web nodes behind nginx, workers and beat."""

import re
import subprocess
from contextlib import ExitStack, contextmanager

import requests

from tests.support.balancer import running_balancer
from tests.support.install import Install
from tests.support.services import free_port, running_postgres, running_redis
from tests.support.small_disk import MEBIBYTE, small_disk
from tests.support.waiting import wait_for

WEB_NODES = ("web-1", "web-2")
WORKERS = ("worker-1", "worker-2")


class Production(Install):
    """The nodes share their keys and the two servers, and nothing else."""

    def __init__(self, folder, postgres, redis, disk):
        self.postgres, self.redis, self.disk = postgres, redis, disk
        self.database_url = postgres.database(disk.path)
        super().__init__(folder, self.database_url)
        self.port, self.nodes = free_port(), {}
        self.ports = {name: free_port() for name in WEB_NODES}
        self.url = f"http://127.0.0.1:{self.port}"
        self.env |= {
            "SANDWATCH_BROKER_URL": redis.url,
            "SANDWATCH_PUBLIC_URL": self.url,
            "SANDWATCH_INGEST_PROCESSES": "1",
        }
        self.run("user", "create", self.admin, "--role", "admin")
        self.env["SANDWATCH_KEYS_DIR"] = str(self.data / "keys")

    def start(self, *names):
        for name in names:
            port = ["--port", str(self.ports[name])] if name in self.ports else []
            own = {"SANDWATCH_DATA_DIR": str(self.folder / name), "PGAPPNAME": name}
            with (self.folder / f"{name}.log").open("a") as log:
                self.nodes[name] = subprocess.Popen(
                    [self.program, name.partition("-")[0], *port],
                    env=self.env | own,
                    cwd=self.folder,
                    stdout=log,
                    stderr=log,
                )

    def kill(self, *names):
        for name in names:
            process = self.nodes.pop(name)
            process.kill()
            process.wait()

    def wait_until_ready(self):
        for port in self.ports.values():
            wait_for(lambda port=port: self._is_ready(port), 120)

    def metric(self, name):
        """From a node itself, as through a proxy it would take a token."""
        page = requests.get(f"http://127.0.0.1:{self.ports['web-1']}/metrics").text
        return float(re.search(rf"^{name} (\S+)$", page, re.M)[1])

    def check_running(self):
        for name, process in self.nodes.items():
            assert process.poll() is None, (self.folder / f"{name}.log").read_text()

    def _is_ready(self, port):
        self.check_running()
        try:
            return requests.get(f"http://127.0.0.1:{port}/readyz").ok
        except requests.ConnectionError:
            return False


@contextmanager
def running_production(folder):
    with ExitStack() as running:
        postgres, redis = map(running.enter_context, (running_postgres(), running_redis()))
        # Its tables are on a disk that a test can fill.
        disk = running.enter_context(small_disk(postgres.folder / "tables", 128 * MEBIBYTE))
        install = Production(folder, postgres, redis, disk)
        running.callback(lambda: install.kill(*install.nodes))
        running.enter_context(
            running_balancer(folder / "nginx", install.port, install.ports.values())
        )
        install.start(*WEB_NODES, *WORKERS, "beat")
        install.wait_until_ready()
        yield install
