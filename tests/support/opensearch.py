"""Real OpenSearch nodes on loopback, started from the `opensearch` on PATH."""

import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import urllib.request
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError

from tests.support.programs import find_program
from tests.support.waiting import wait_for

# A node to keep the suite's events on, such as http://127.0.0.1:9200.
OPENSEARCH_URL = os.environ.get("SANDWATCH_TEST_OPENSEARCH_URL", "")
# A test's nodes live for a minute, so the optimising compiler would never repay its work.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-AlwaysPreTouch")
_LOGGING = """
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d %p %c{1} %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Node:
    def __init__(self, folder, settings, jvm_options):
        program = Path(find_program("opensearch"))
        self.name = settings["node.name"]
        self.address = f"127.0.0.1:{settings['http.port']}"
        self.url = f"http://{self.address}"
        self.log = folder / "output.log"
        self.process = None
        self._program = program.resolve()
        self._env = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": _java_home(program),
            # A home of its own, which it may write to and which has no plugins.
            "OPENSEARCH_HOME": str(folder),
            "OPENSEARCH_TMPDIR": str(folder / "tmp"),
        }
        for name in ("config", "data", "logs", "plugins", "tmp"):
            (folder / name).mkdir(parents=True)
        options = [*_shipped_options(self._program), *jvm_options]
        (folder / "config/opensearch.yml").write_text(json.dumps(settings))
        (folder / "config/jvm.options").write_text("\n".join(options))
        (folder / "config/log4j2.properties").write_text(_LOGGING)
        if account := _account():
            for path in (folder, *folder.rglob("*")):
                os.chown(path, account["user"], account["group"])
        for name in ("agent", "bin", "lib", "modules"):
            (folder / name).symlink_to(self._program.parents[1] / name)

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self._program],
                env=self._env,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **_account(),
            )

    def kill(self):
        """With SIGKILL. The launcher has become the JVM, so nothing is left of the node."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def call(self, method, path, body=None):
        return call(self.url, method, path, body)

    def sees(self, nodes):
        assert self.process.poll() is None, self.log.read_text()[-4000:]
        try:
            return self.call("GET", "/_cluster/health")["number_of_nodes"] == nodes
        except OSError:
            return False


@contextmanager
def opensearch_cluster(size=1, *, heap_mb=384, jvm_options=QUICK_START, wait=True):
    """Yield the nodes, all of which hold data. For a benchmark, pass `jvm_options=()`.

    With fewer than three, only the first can manage the cluster, so any other may be killed.
    """
    ports = _free_ports(2 * size)
    names = [f"node-{number}" for number in range(size)]
    managers = names if size >= 3 else names[:1]
    options = [f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m", *jvm_options]
    with ExitStack() as stack:
        # Not under pytest's folder, which only its owner may enter.
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="opensearch-")))
        root.chmod(0o755)
        nodes = []
        for name, http, transport in zip(names, ports[:size], ports[size:], strict=True):
            settings = {
                "cluster.name": root.name,
                "node.name": name,
                "node.roles": ["data", "cluster_manager"] if name in managers else ["data"],
                "network.host": "127.0.0.1",
                "http.port": http,
                "transport.port": transport,
                "discovery.seed_hosts": [f"127.0.0.1:{port}" for port in ports[size:]],
                "cluster.initial_cluster_manager_nodes": managers,
                "cluster.routing.allocation.disk.threshold_enabled": False,
                # With so small a heap, garbage that awaits collection would trip it.
                "indices.breaker.total.use_real_memory": False,
            }
            nodes.append(node := Node(root / name, settings, options))
            stack.callback(node.kill)
            node.start()
        if wait:
            wait_until_formed(nodes)
        yield nodes


def wait_until_formed(nodes):
    wait_for(lambda: all(node.sees(len(nodes)) for node in nodes), 300)


def call(url, method, path, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(
        url + path, data, {"Content-Type": "application/json"}, method=method
    )
    with _direct.open(request, timeout=60) as reply:
        return json.load(reply)


@contextmanager
def empty_opensearch_store(url):
    """Yield the URL of an event store on that node, whose indices are deleted afterwards."""
    prefix = f"test_{uuid.uuid4().hex}"
    try:
        yield f"opensearch+{url.rstrip('/')}/{prefix}?replicas=0"
    finally:
        call(url, "DELETE", f"/{prefix}-*")
        with suppress(HTTPError):  # If it was never migrated, there are none.
            call(url, "DELETE", f"/_index_template/{prefix}-*")


def _shipped_options(program):
    """All but those that choose the heap or its collector, or only cost time."""
    lines = (program.parents[1] / "config/jvm.options").read_text().splitlines()
    unwanted = ("-Xm", "GC", "G1", "HeapDump", "logs/", "incubator")
    return [line for line in lines if not any(word in line for word in unwanted)]


def _java_home(program):
    """conda-forge puts the Java that it needs beside the program."""
    if home := os.environ.get("OPENSEARCH_JAVA_HOME"):
        return home
    bundled = program.resolve().parents[1] / "jdk/bin"
    places = os.pathsep.join([str(bundled), str(program.parent), os.environ["PATH"]])
    return str(Path(shutil.which("java", path=places) or find_program("java")).resolve().parents[1])


def _account():
    """OpenSearch refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]
