"""From the click to the last confirmation, beside a bare parallel POST to the same runners.

    python -m bench.rollout [--runners 200 1000] [--rounds 5] [--push-only]

The console is a real web process on a throwaway SQLite install. The click is a request to the
API, and the clock stops when the last confirmation is committed. The runners share one process.
"""

import argparse
import asyncio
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
from bench.rollout_runners import Runner, enrolled
from console.server.child import LISTENER_FD
from sandwatch.control.messages import PROOF_HEADER, proof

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

    fleet = f"fleet-{secrets.token_hex(2)}"
    tokens = [create_token(SYSTEM, "runner", f"r-{n}", fleet=fleet)[1] for n in range(count)]
    with enrolled(console, fleet, tokens, polls=polls) as runners:
        yield runners


def _round(console: str, token: str, runners: list[Runner]) -> tuple[float, float]:
    from fleet.states.models import Fleet

    # Long enough for the polls that the last change woke to be waiting again.
    settle, name = 2 + len(runners) / 500, runners[0].fleet
    time.sleep(settle)
    clicked = time_click(console, token, name)
    time.sleep(settle)
    return clicked, asyncio.run(_bare(runners, Fleet.objects.get(name=name).signed.encode()))


def time_click(console: str, token: str, fleet: str) -> float:
    """Seconds from a request for a new toggle until the last confirmation is committed."""
    from fleet.runners.models import Lease
    from fleet.states.models import Fleet

    revision = Fleet.objects.get(name=fleet).revision
    behind = Lease.objects.filter(runner__fleet=fleet, confirmed_revision__lte=revision)
    toggle = {
        "kind": "disable_tool",
        "target": f"tool-{secrets.token_hex(4)}",
        "fleet": fleet,
        "reason": "Benchmark",
    }
    if not behind.exists():
        raise RuntimeError("The fleet has no runners.")
    started = time.perf_counter()
    asyncio.run(_click(console, token, toggle))
    while behind.exists():
        if time.perf_counter() - started > _GIVE_UP_SECONDS:
            raise RuntimeError(f"{behind.count()} runners never confirmed.")
        time.sleep(_LOOK_SECONDS)
    return time.perf_counter() - started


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
