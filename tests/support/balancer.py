"""A real nginx on loopback, which spreads requests over some web nodes."""

import socket
import subprocess
from contextlib import contextmanager

from tests.support.programs import find_program
from tests.support.waiting import wait_for

_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {folders}
    upstream nodes {{ {servers} }}
    server {{
        listen 127.0.0.1:{port};
        client_max_body_size 16m;
        location / {{
            proxy_pass http://nodes;
            proxy_set_header Host $http_host;
            proxy_read_timeout 90s;
        }}
    }}
}}
"""


@contextmanager
def running_balancer(folder, port, node_ports):
    folder.mkdir()
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    # A node that refuses the connection is passed over, and tried again by the next request.
    servers = " ".join(f"server 127.0.0.1:{each} max_fails=0;" for each in node_ports)
    text = _CONFIGURATION.format(folders=folders, servers=servers, port=port)
    (folder / "nginx.conf").write_text(text)
    nginx = find_program("nginx", "/usr/sbin/nginx")
    process = subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "error.log"])

    def listens():
        assert process.poll() is None, (folder / "error.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listens)
        yield
    finally:
        process.terminate()
        process.wait()
