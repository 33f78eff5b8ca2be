"""One connection through the proxy: it is metered, paced, and can be cut from any thread."""

import socket
import threading
import time
from contextlib import suppress

from sandwatch.control.state import THROTTLE_BYTES
from sandwatch.policy.decision import DENY_REASONS
from sandwatch.policy.hosts import Destination
from sandwatch.runner.network.gate import Denied, Objection

CHUNK = 64 * 1024
_TOGGLE_SECONDS = 10


class Allowance:
    """A token bucket."""

    def __init__(self, size: float, seconds: float) -> None:
        self._size = self._left = size
        self._rate = size / seconds
        self._at = time.monotonic()
        self._lock = threading.Lock()

    def take(self) -> bool:
        """Take one, if there is one."""
        with self._lock:
            if enough := self._refill() >= 1:
                self._left -= 1
            return enough

    def borrow(self, amount: int) -> float:
        """Take it in any case, and return the seconds until that is paid off."""
        with self._lock:
            self._left = self._refill() - amount
            return max(-self._left / self._rate, 0)

    def _refill(self) -> float:
        now = time.monotonic()
        self._left, self._at = min(self._left + (now - self._at) * self._rate, self._size), now
        return self._left


class Link:
    def __init__(self, inner: socket.socket, objection: Objection, pace: Allowance) -> None:
        self.inner = inner
        self.destination: Destination | None = None
        self.bytes_out = self.bytes_in = 0
        # Whether the destination was reached, and why the link was cut, if it was.
        self.opened = False
        self.cut_by = ""
        self._objection, self._pace = objection, pace
        self._sockets = [inner]
        self._lock = threading.Lock()
        self._ended = threading.Event()

    def attach(self, outer: socket.socket) -> None:
        """Keep a twin, since TLS takes over the original."""
        with self._lock:
            if self._ended.is_set():
                raise Denied(self.cut_by)
            self._sockets.append(outer.dup())
            self.opened = True

    def send(self, outer: socket.socket, data: bytes) -> None:
        self._admit(len(data), len(data))
        self.bytes_out += len(data)
        outer.sendall(data)

    def receive(self, outer: socket.socket) -> bytes:
        if data := outer.recv(CHUNK):
            self._admit(0, len(data))
            self.bytes_in += len(data)
        return data

    def cut(self, reason: str = "") -> None:
        with self._lock:
            if self._ended.is_set():
                return
            self.cut_by = reason
            self._ended.set()
            for each in self._sockets:
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        with self._lock:
            self._ended.set()
            for each in self._sockets:
                each.close()

    def _admit(self, bytes_out: int, size: int) -> None:
        """Policy is asked each time, so that an open connection outlives no grant or bundle."""
        assert self.destination
        reason = self._objection(self.destination, bytes_out)
        throttled = reason == DENY_REASONS[THROTTLE_BYTES]
        if reason in DENY_REASONS.values() and not throttled:
            # The toggle is about to cut it, and must find it open to count it and kill its call.
            self._ended.wait(_TOGGLE_SECONDS)
        if reason and (bytes_out or not throttled):
            self.cut(reason)
        if self._ended.wait(self._pace.borrow(size)):
            raise ConnectionAbortedError
