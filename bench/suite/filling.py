"""Fills an install with a week of events through its server."""

import math
import time
from collections.abc import Callable, Iterator

from bench.suite import inside
from bench.suite.sending import BATCH, CONNECTIONS, Sent, send
from bench.suite.server import Server
from bench.suite.traffic import Traffic

WEEK = 7 * 86_400


class Week:
    """Evenly spaced events, from a week ago up to the present, which moves on."""

    def __init__(self, seed: int, name: str, events: int) -> None:
        self._traffic, self._step = Traffic(seed, name), WEEK / events
        self._next = time.time() - WEEK

    def bodies(self, going: Callable[[], bool] = lambda: True) -> Iterator[bytes]:
        """Senders may share the iterator. It ends when it has caught up with the clock."""
        while going() and (due := math.ceil((time.time() - self._next) / self._step)) > 0:
            size = min(due, BATCH)
            lines = self._traffic.lines(size, self._next, self._step)
            self._next += size * self._step
            yield b"\n".join(lines)
            if size < BATCH:
                return


class Filler:
    def __init__(self, server: Server) -> None:
        [self._token] = server.call(inside.tokens, "shipper", ["fill"])
        self._url = f"{server.url}/api/v1/events"

    def send(self, bodies: Iterator[bytes], events_per_second: float = math.inf) -> Sent:
        senders = [(self._token, bodies)] * CONNECTIONS
        return send(self._url, senders, bodies_per_second=events_per_second / BATCH)
