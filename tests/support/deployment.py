"""The Compose file's commands and settings as plain processes, behind the shipped nginx.conf.

Only addresses and paths are replaced. Each process has a data folder of its own.
"""

import json
import os
import subprocess
from pathlib import Path

import requests

from tests.support.install import Install, bearer
from tests.support.programs import find_program
from tests.support.services import free_port
from tests.support.waiting import wait_for

DEPLOY = Path(__file__).parents[2] / "deploy"


def output_of(*command, **options):
    program = find_program(command[0], f"/usr/sbin/{command[0]}")
    done = subprocess.run([program, *command[1:]], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def compose_services(public_url):
    given = {"SANDWATCH_PUBLIC_URL": public_url, "POSTGRES_PASSWORD": "a", "REDIS_PASSWORD": "b"}
    command = ["docker-compose", "--file", DEPLOY / "compose/compose.yaml", "config"]
    return json.loads(output_of(*command, "--format=json", env=os.environ | given))["services"]


def replaced(text, replacements):
    for old, new in replacements.items():
        assert old in text, old
        text = text.replace(old, str(new))
    return text


class Deployment(Install):
    def __init__(self, folder, database_url, broker_url):
        super().__init__(folder)
        self.port, self.plain_port, self.web_ports = free_port(), free_port(), []
        self.url, self.running = f"https://127.0.0.1:{self.port}", {}
        self.keys, self.proxy = folder / "keys", folder / "proxy"
        self.certificate = self.proxy / "tls/tls.crt"
        self.services = compose_services(self.url)
        self.env |= self.services["worker"]["environment"] | {
            "SANDWATCH_DATABASE_URL": database_url,
            "SANDWATCH_BROKER_URL": broker_url,
            "SANDWATCH_KEYS_DIR": str(self.keys),
            "SANDWATCH_TRUSTED_PROXIES": "127.0.0.1",
            "SANDWATCH_INGEST_PROCESSES": "1",
            "SSL_CERT_FILE": str(self.certificate),
        }

    def start(self):
        """All at once, on an empty database."""
        self.run(*self._command("keys"))
        for name, service in self.services.items():
            if service["image"] == "sandwatch" and name != "keys":
                for replica in range(service.get("deploy", {}).get("replicas", 1)):
                    self.spawn(f"{name}.{replica}", self.program, *self._command(name))
        self._start_proxy()
        for name in [name for name in self.running if name != "proxy"]:
            wait_for(lambda name=name: self.printed(name), 180)
        self.run("user", "create", self.admin, "--role", "admin")
        self._admin_token = self.run("token", "create", "--user", self.admin)
        self.headers = bearer(self._admin_token)
        for port in self.web_ports:
            wait_for(lambda p=port: requests.get(f"http://127.0.0.1:{p}/readyz").ok, 120)

    def spawn(self, name, *command):
        env = self.env | {"SANDWATCH_DATA_DIR": str(self.folder / name)}
        with (self.folder / f"{name}.log").open("w") as log:
            self.running[name] = subprocess.Popen(
                command, env=env, cwd=self.folder, stdout=log, stderr=log
            )

    def printed(self, name):
        text = (self.folder / f"{name}.log").read_text()
        assert self.running[name].poll() is None, text
        return text

    def stop(self, *names):
        stopping = [self.running.pop(name) for name in names or list(self.running)]
        for process in stopping:
            process.terminate()
        for process in stopping:
            try:
                process.wait(30)
            finally:
                process.kill()

    def _command(self, name):
        words = self.services[name]["command"]
        if words[0] == "web":
            self.web_ports.append(free_port())
            here = {"0.0.0.0": "127.0.0.1", "8000": str(self.web_ports[-1])}
        else:
            here = {"/etc/sandwatch/keys": str(self.keys)}
        return [here.get(word, word) for word in words]

    def _start_proxy(self):
        self.certificate.parent.mkdir(parents=True)
        output_of(
            *("openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=proxy"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-out", self.certificate),
            *("-keyout", self.certificate.with_suffix(".key")),
        )
        ports = zip(("172.30.71.11", "172.30.71.12"), self.web_ports, strict=True)
        addresses = {f"{host}:8000": f"127.0.0.1:{port}" for host, port in ports}
        nodes = replaced((DEPLOY / "compose/web-nodes.conf").read_text(), addresses)
        (self.proxy / "web-nodes.conf").write_text(nodes)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        here = {
            "listen 80": f"listen 127.0.0.1:{self.plain_port}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/run/": f"{self.proxy}/",
            "/var/log/nginx/": f"{self.proxy}/",
            "worker_processes auto": "worker_processes 1",
            "worker_rlimit_nofile 32768;": "",
            "http {": "http {" + "".join(f"{kind}_temp_path spool;" for kind in kinds),
        }
        config = self.proxy / "nginx.conf"
        config.write_text(replaced((DEPLOY / "nginx/nginx.conf").read_text(), here))
        options = ["-p", self.proxy, "-c", config, "-e", self.proxy / "error.log"]
        output_of("nginx", *options, "-t")
        nginx = find_program("nginx", "/usr/sbin/nginx")
        self.spawn("proxy", nginx, *options, "-g", "daemon off;")
        wait_for(self._proxy_answers)
        # From now on, a request for which nginx wanted a file fails.
        (self.proxy / "spool").rmdir()

    def _proxy_answers(self):
        self.printed("proxy")
        try:
            return requests.get(f"http://127.0.0.1:{self.plain_port}", allow_redirects=False).ok
        except requests.ConnectionError:
            return False
