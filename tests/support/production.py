"""An install as in production: the Compose file's commands and settings, as plain processes."""

import re
import subprocess
from contextlib import ExitStack, contextmanager

import requests

from tests.support.deploy_files import compose_services
from tests.support.install import Install
from tests.support.proxy import CERTIFICATE, running_proxy
from tests.support.services import free_port, running_redis
from tests.support.waiting import wait_for

WEB_NODES = ("web-1", "web-2")
WORKERS = ("worker-1", "worker-2")
SCHEDULERS = ("beat-1", "beat-2")


class Production(Install):
    """The nodes share their keys and the two servers, and nothing else."""

    def __init__(self, folder, database_url, redis, *, tls):
        super().__init__(folder)
        self.database_url, self.redis = database_url, redis
        self.keys, self.proxy = folder / "keys", folder / "proxy"
        self.certificate = self.proxy / CERTIFICATE
        self.port, self.nodes = free_port(), {}
        self.ports = {name: free_port() for name in WEB_NODES}
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.services = compose_services(self.url)
        self.env |= self.services["worker"]["environment"] | {
            "SANDWATCH_DATABASE_URL": database_url,
            "SANDWATCH_BROKER_URL": redis.url,
            "SANDWATCH_KEYS_DIR": str(self.keys),
            "SANDWATCH_TRUSTED_PROXIES": "127.0.0.1",
            "SANDWATCH_INGEST_PROCESSES": "1",
            "SSL_CERT_FILE": str(self.certificate),
        }

    def command(self, name):
        """Of the service with this name, or of which this is a replica."""
        service = self.services.get(name) or self.services[name.partition("-")[0]]
        here = {
            "0.0.0.0": "127.0.0.1",
            "8000": self.ports.get(name),
            "/etc/sandwatch/keys": self.keys,
        }
        return [str(here.get(word, word)) for word in service["command"]]

    def start(self, *names):
        for name in names:
            self.spawn(name, self.program, *self.command(name))

    def spawn(self, name, *command):
        own = {"SANDWATCH_DATA_DIR": str(self.folder / name), "PGAPPNAME": name}
        with (self.folder / f"{name}.log").open("a") as log:
            self.nodes[name] = subprocess.Popen(
                command, env=self.env | own, cwd=self.folder, stdout=log, stderr=log
            )

    def stop(self, *names):
        for name in names:
            self.nodes[name].terminate()
        for name in names:
            self.nodes[name].wait(30)
            del self.nodes[name]

    def kill(self, *names):
        for name in names:
            process = self.nodes.pop(name)
            process.kill()
            process.wait()

    def printed(self, name):
        return (self.folder / f"{name}.log").read_text()

    def wait_until_ready(self):
        for port in self.ports.values():
            wait_for(lambda port=port: self._is_ready(port), 180)

    def metric(self, name):
        """From a node itself, as the proxy serves none."""
        page = requests.get(f"http://127.0.0.1:{self.ports['web-1']}/metrics").text
        return float(re.search(rf"^{name} (\S+)$", page, re.M)[1])

    def check_running(self):
        for name, process in self.nodes.items():
            assert process.poll() is None, self.printed(name)

    def _is_ready(self, port):
        self.check_running()
        try:
            return requests.get(f"http://127.0.0.1:{port}/readyz").ok
        except requests.ConnectionError:
            return False


@contextmanager
def running_production(folder, database_url, *, schedulers=SCHEDULERS, tls=False, **settings):
    """The nodes start all at once, on an empty database."""
    with ExitStack() as running:
        install = Production(folder, database_url, running.enter_context(running_redis()), tls=tls)
        install.env |= settings
        running.callback(lambda: install.kill(*install.nodes))
        install.run(*install.command("keys"))
        install.start(*WEB_NODES, *WORKERS, *schedulers)
        running.enter_context(
            running_proxy(install.proxy, install.port, install.ports.values(), tls=tls)
        )
        install.wait_until_ready()
        install.run("user", "create", install.admin, "--role", "admin")
        yield install
