"""Sends load over HTTP, and counts what the other side says that it has kept."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, takewhile

import aiohttp
import msgspec

from bench.suite import inside
from bench.suite.server import Server
from bench.suite.traffic import RUNNERS, Traffic

BATCH = 1000
SMALL_BATCH = 10
# Enough for requests to be waiting at all times.
CONNECTIONS = 8
_ATTEMPTS = 30

# One connection's token, and the bodies that it sends one after another.
Sender = tuple[str, Iterable[bytes]]


@dataclass
class Sent:
    events: int = 0
    seconds: float = 0
    # Until the worker had folded them too.
    seconds_to_fold: float = 0
    errors: dict[str, int] = field(default_factory=dict)
    # By process, the sender's own among them.
    cpu_seconds: dict[str, float] = field(default_factory=dict)

    @property
    def rate(self) -> float:
        return self.events / self.seconds

    @property
    def folded_rate(self) -> float:
        return self.events / (self.seconds_to_fold or self.seconds)


def accepted(reply: bytes) -> int:
    receipt = msgspec.json.decode(reply)
    if receipt["rejected"]:
        raise RuntimeError(f"An event was rejected: {receipt['rejected'][0]['error']}")
    return int(receipt["accepted"])


def send(
    url: str,
    senders: Sequence[Sender],
    kept: Callable[[bytes], int] = accepted,
    bodies_per_second: float = math.inf,
) -> Sent:
    """A body that is refused for the moment, or cut off, is counted as an error and sent again."""
    sent, errors, turns = Sent(), Counter[str](), count()

    async def post(http: aiohttp.ClientSession, body: bytes, headers: dict[str, str]) -> bytes:
        for _ in range(_ATTEMPTS):
            try:
                async with http.post(url, data=body, headers=headers) as reply:
                    answer = await reply.read()
                if reply.status not in (429, 503):
                    reply.raise_for_status()
                    return answer
                errors[str(reply.status)] += 1
            except aiohttp.ClientConnectionError as error:
                errors[type(error).__name__] += 1
            await asyncio.sleep(1)
        raise RuntimeError(f"A body was not taken: {dict(errors)}")

    async def send_all(http: aiohttp.ClientSession, token: str, bodies: Iterable[bytes]) -> None:
        headers = {"Content-Type": "application/x-ndjson"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        for body in bodies:
            if (early := began + next(turns) / bodies_per_second - time.perf_counter()) > 0:
                await asyncio.sleep(early)
            answer = await post(http, body, headers)
            sent.events += kept(answer)

    async def run() -> None:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            await asyncio.gather(*(send_all(http, *sender) for sender in senders))

    began, cpu = time.perf_counter(), time.thread_time()
    asyncio.run(run())
    sent.seconds, sent.errors = time.perf_counter() - began, dict(errors)
    sent.cpu_seconds["sender"] = time.thread_time() - cpu
    return sent


def bodies(make: Callable[[], bytes], going: Callable[[], bool]) -> Iterator[bytes]:
    return takewhile(lambda _: going(), iter(make, None))


def lasting(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() < deadline


class Load:
    """Live events for one server, sent as fast as it takes them."""

    def __init__(self, server: Server, seed: int) -> None:
        self._server, self._traffic = server, Traffic(seed, "live")
        [self._shipper] = server.call(inside.tokens, "shipper", ["live"])
        self._runners = server.call(inside.tokens, "runner", RUNNERS)

    def large(self, going: Callable[[], bool], connections: int = CONNECTIONS) -> Sent:
        each = (bodies(lambda: self._traffic.live(BATCH), going) for _ in range(connections))
        return self._send([(self._shipper, own) for own in each])

    def small(self, going: Callable[[], bool]) -> Sent:
        def own(runner: int) -> Iterator[bytes]:
            return bodies(lambda: self._traffic.live(SMALL_BATCH, runner), going)

        return self._send([(token, own(number)) for number, token in enumerate(self._runners)])

    def _send(self, senders: Sequence[Sender]) -> Sent:
        """Returns once all is folded, so that the next side has the machine to itself."""
        server, before = self._server, self._server.cpu_seconds()
        sent = send(f"{server.url}/api/v1/events", senders)
        ended = time.perf_counter()
        if not server.await_folding():
            raise RuntimeError("The worker does not fold what was sent.")
        sent.seconds_to_fold = sent.seconds + time.perf_counter() - ended
        sent.cpu_seconds |= {n: cpu - before.get(n, 0) for n, cpu in server.cpu_seconds().items()}
        return sent
