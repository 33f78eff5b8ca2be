"""An install with little to do: its start, its idle cost, and how soon it tells of a spike."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from random import Random
from statistics import median
from threading import Thread

import msgspec

from bench.suite import inside
from bench.suite.plan import Plan
from bench.suite.results import Results
from bench.suite.sending import send
from bench.suite.server import SANDWATCH, Server, data_folder, running

_COMMANDS = (["--help"], ["redact"], ["verify", "--help"])
_DENIALS = 200
_GIVE_UP_SECONDS = 60

Received = Queue[tuple[float, bytes]]


def measure(plan: Plan, results: Results) -> None:
    times = [f"`{' '.join(words)}` {_command_seconds(words):.2f} s" for words in _COMMANDS]
    results.state("Commands that need no server", ", ".join(times))
    with data_folder() as folder:
        with running(folder) as server:
            first = server.seconds_to_ready
        with running(folder) as server:
            figure = f"{first:.1f} s on a new install, {server.seconds_to_ready:.1f} s afterwards"
            results.state("`sandwatch up` to ready", figure)
            _idle(server, plan, results)
            _notification(server, plan, results)


def _command_seconds(words: list[str]) -> float:
    def once() -> float:
        began = time.perf_counter()
        subprocess.run([SANDWATCH, *words], input=b"text\n", capture_output=True, check=True)
        return time.perf_counter() - began

    return median(once() for _ in range(3))


def _idle(server: Server, plan: Plan, results: Results) -> None:
    time.sleep(plan.seconds)  # The worker may still be loading.
    before, seconds = server.cpu_seconds(), 3 * plan.seconds
    time.sleep(seconds)
    shares = {role: (cpu - before[role]) / seconds for role, cpu in server.cpu_seconds().items()}
    memory = server.megabytes()
    results.keep("idle", {"cpu": shares, "megabytes": memory})
    figure = f"{sum(shares.values()):.1%} of one CPU, {sum(memory.values()):,.0f} MB"
    results.state("Idle, all processes", figure)


def _notification(server: Server, plan: Plan, results: Results) -> None:
    """One request holds the whole spike, so the threshold is crossed as it is sent."""
    times, random = [], Random(plan.seed)
    with _webhook() as (url, received):
        server.call(inside.add_webhook, url)
        for number in range(2 * plan.rounds):
            name = f"spike-{number}"
            [token] = server.call(inside.tokens, "shipper", [name], name)
            time.sleep(random.uniform(0, 3))  # At any point in the detectors' cycle.
            began = time.perf_counter()
            send(f"{server.url}/api/v1/events", [(token, [_spike(name)])])
            while name.encode() not in (message := received.get(timeout=_GIVE_UP_SECONDS))[1]:
                pass
            times.append(message[0] - began)
    results.keep("notification", times)
    figure = f"{median(times):.1f} s; the worst of {len(times)}, {max(times):.1f} s"
    results.state("A deny spike sent, to its webhook received", figure)


def _spike(name: str) -> bytes:
    shared = {"time": datetime.now(UTC), "type": "tool_call", "tenant": name, "tool": name}
    decisions = ["deny"] * _DENIALS + ["allow"] * (_DENIALS // 10)
    return msgspec.json.encode(
        [shared | {"session": f"{name}-{n}", "decision": d} for n, d in enumerate(decisions)]
    )


@contextmanager
def _webhook() -> Iterator[tuple[str, Received]]:
    received = Received()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.put((time.perf_counter(), body))
            self.send_response_only(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", received
        finally:
            server.shutdown()
