"""The shipped nginx.conf on loopback. Only addresses, paths and sizes are replaced."""

import socket
import subprocess
from contextlib import contextmanager

from tests.support.deploy_files import DEPLOY, output_of, replaced
from tests.support.programs import find_program
from tests.support.services import free_port
from tests.support.waiting import wait_for

CERTIFICATE = "tls/tls.crt"


@contextmanager
def running_proxy(folder, port, node_ports, *, tls):
    _make_certificate(folder / CERTIFICATE)
    ports = zip(("172.30.71.11", "172.30.71.12"), node_ports, strict=True)
    addresses = {f"{host}:8000": f"127.0.0.1:{each}" for host, each in ports}
    nodes = replaced((DEPLOY / "compose/web-nodes.conf").read_text(), addresses)
    (folder / "web-nodes.conf").write_text(nodes)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    here = {
        "listen 80": f"listen 127.0.0.1:{free_port()}",
        "listen 443 ssl": f"listen 127.0.0.1:{port}{' ssl' if tls else ''}",
        "/run/": f"{folder}/",
        "/var/log/nginx/": f"{folder}/",
        "worker_processes auto": "worker_processes 1",
        "worker_rlimit_nofile 32768;": "",
        "http {": "http {" + "".join(f"{kind}_temp_path spool;" for kind in kinds),
    }
    config = folder / "nginx.conf"
    config.write_text(replaced((DEPLOY / "nginx/nginx.conf").read_text(), here))
    options = ["-p", folder, "-c", config, "-e", folder / "error.log"]
    output_of("nginx", *options, "-t")
    nginx = find_program("nginx", "/usr/sbin/nginx")
    process = subprocess.Popen([nginx, *options, "-g", "daemon off;"])

    def listens():
        assert process.poll() is None, (folder / "error.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listens)
        # From now on, a request for which nginx wanted a file fails.
        (folder / "spool").rmdir()
        yield
    finally:
        process.terminate()
        process.wait()


def _make_certificate(path):
    path.parent.mkdir(parents=True)
    output_of(
        *("openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=proxy"),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-out", path),
        *("-keyout", path.with_suffix(".key")),
    )
