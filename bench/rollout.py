"""From the click to the last confirmation, beside a bare parallel POST to the same runners.

    python -m bench.rollout [--runners 200 1000] [--rounds 5] [--push-only]

The console is a real web process on a throwaway SQLite install. The click is a request to the
API, and the clock stops when the last confirmation is committed. The runners share one process.
"""

import argparse
import asyncio
import multiprocessing
import os
import resource
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import aiohttp

from bench.install import throwaway_install
from bench.rollout_runners import Runner, serve
from console.server.child import LISTENER_FD
from sandwatch.control.messages import PROOF_HEADER, Control, proof

TARGET_RATIO = 2
_LOOK_SECONDS = 0.01
_GIVE_UP_SECONDS = 120


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runners", type=int, nargs="+", default=[200, 1000])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--push-only", action="store_true", help="runners do not long-poll")
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with throwaway_install(), _console() as (url, token):
        print(f"{'runners':>8} {'click, ms':>10} {'bare, ms':>10} {'ratio':>6}  range")
        for count in options.runners:
            with _fleet(url, count, polls=not options.push_only) as runners:
                # The first round warms both sides up.
                rounds = [_round(url, token, runners) for _ in range(options.rounds + 1)][1:]
            click, bare = (1000 * median(times) for times in zip(*rounds, strict=True))
            ratios = [ours / theirs for ours, theirs in rounds]
            verdict = "within" if median(ratios) <= TARGET_RATIO else "OVER"
            print(
                f"{count:>8} {click:>10.0f} {bare:>10.0f} {median(ratios):>6.2f}  "
                f"{min(ratios):.2f} to {max(ratios):.2f}, {verdict} the target of {TARGET_RATIO}"
            )


@contextmanager
def _console() -> Iterator[tuple[str, str]]:
    """Yields its URL and a responder's token."""
    from trust.actors import SYSTEM
    from trust.people.actions import create_user
    from trust.tokens.actions import create_token

    _, token = create_token(SYSTEM, "user", create_user(SYSTEM, "responder", ["responder"]).name)
    with (
        socket.create_server(("127.0.0.1", 0), backlog=4096) as listener,
        # It ends when its standard input is closed.
        subprocess.Popen(
            [sys.executable, "-m", "console.server.child", "web"],
            env=os.environ | {LISTENER_FD: str(listener.fileno())},
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
        ),
    ):
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", token


@contextmanager
def _fleet(console: str, count: int, *, polls: bool) -> Iterator[list[Runner]]:
    from trust.actors import SYSTEM
    from trust.tokens.actions import create_token

    fleet, context = f"fleet-{secrets.token_hex(2)}", multiprocessing.get_context("spawn")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, ready = f"http://127.0.0.1:{listener.getsockname()[1]}", context.Event()
        runners = [
            Runner(
                fleet,
                create_token(SYSTEM, "runner", f"r-{number}", fleet=fleet)[1],
                Control(f"{url}/{number}", secrets.token_bytes(32)),
            )
            for number in range(count)
        ]
        process = context.Process(target=serve, args=(console, listener, runners, polls, ready))
        process.start()
        try:
            if not ready.wait(_GIVE_UP_SECONDS):
                sys.exit("The runners did not enrol.")
            yield runners
        finally:
            process.kill()
            process.join()


def _round(console: str, token: str, runners: list[Runner]) -> tuple[float, float]:
    from fleet.runners.models import Lease
    from fleet.states.models import Fleet

    # Long enough for the polls that the last change woke to be waiting again.
    settle, fleet = 2 + len(runners) / 500, Fleet.objects.get(name=runners[0].fleet)
    behind = Lease.objects.filter(runner__fleet=fleet, confirmed_revision__lte=fleet.revision)
    toggle = {
        "kind": "disable_tool",
        "target": f"tool-{secrets.token_hex(4)}",
        "fleet": fleet.name,
        "reason": "Benchmark",
    }
    time.sleep(settle)
    started = time.perf_counter()
    asyncio.run(_click(console, token, toggle))
    while behind.exists():
        if time.perf_counter() - started > _GIVE_UP_SECONDS:
            sys.exit(f"{behind.count()} runners never confirmed.")
        time.sleep(_LOOK_SECONDS)
    clicked = time.perf_counter() - started
    fleet.refresh_from_db()
    time.sleep(settle)
    return clicked, asyncio.run(_bare(runners, fleet.signed.encode()))


async def _click(console: str, token: str, toggle: dict[str, str]) -> None:
    headers = {"Authorization": f"Bearer {token}"}
    url = f"{console}/api/v1/toggles"
    async with aiohttp.request("POST", url, json=toggle, headers=headers, raise_for_status=True):
        pass


async def _bare(runners: list[Runner], signed: bytes) -> float:
    proofs = [{PROOF_HEADER: proof(each.control.key, "push", signed)} for each in runners]
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, raise_for_status=True) as http:

        async def post(runner: Runner, headers: dict[str, str]) -> None:
            async with http.post(runner.control.url, data=signed, headers=headers) as reply:
                await reply.read()

        started = time.perf_counter()
        await asyncio.gather(*map(post, runners, proofs))
        return time.perf_counter() - started


if __name__ == "__main__":
    main()
