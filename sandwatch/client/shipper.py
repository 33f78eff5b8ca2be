"""Moves events from the spool to the console. Each stays until the console has acknowledged it."""

import gzip
import logging
import threading
import time
from collections.abc import Callable

import msgspec

from sandwatch.client.backoff import Backoff, retry_after
from sandwatch.client.connection import CallFailed, decoded
from sandwatch.client.options import Options
from sandwatch.client.registering import connect
from sandwatch.client.slots import abandoned_slots
from sandwatch.client.spool import Batch, Spool
from sandwatch.control.messages import GOODBYE_PATH, Goodbye

EVENTS_PATH = "/api/v1/events"
GATHER_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30
SCAVENGE_SECONDS = 2
_HEADERS = {"Content-Type": "application/x-ndjson", "Content-Encoding": "gzip"}

logger = logging.getLogger("sandwatch.client")


class _Rejection(msgspec.Struct):
    index: int
    error: str


class _Answer(msgspec.Struct):
    accepted: int
    rejected: list[_Rejection] = []


class Shipper:
    def __init__(self, options: Options, spool: Spool, drop_report: Callable[[int], bytes]) -> None:
        self._options = options
        self._spool = spool
        self._drop_report = drop_report
        self._connection = connect(options)
        self._stopping = threading.Event()
        # Flushes are numbered. A round answers for those that were asked before it began.
        self._flushes = threading.Condition()
        self._asked = self._tried = self._done = 0
        self._scavenge_at = 0.0

    def run(self) -> None:
        backoff = Backoff("Shipping events", LONGEST_PAUSE_SECONDS)
        while not self._stopping.is_set():
            asked, pause, imposed = self._asked, GATHER_SECONDS, 0.0
            try:
                self._drain(self._spool)
                if asked > self._done or time.monotonic() >= self._scavenge_at:
                    self._scavenge()
                backoff.succeeded()
                self._done = asked
            except Exception as error:
                if not self._stopping.is_set():
                    pause, imposed = backoff.failed(error), retry_after(error)
            self._rest(asked, pause, imposed)
        self._connection.close()

    def flush(self, seconds: float, *, retry: bool) -> bool:
        with self._flushes:
            mine = self._asked = self._asked + 1
            self._flushes.notify_all()
            self._flushes.wait_for(lambda: (self._done if retry else self._tried) >= mine, seconds)
            return self._done >= mine

    def stop(self) -> None:
        self._stopping.set()
        self._connection.interrupt()
        with self._flushes:
            self._flushes.notify_all()

    def _rest(self, asked: int, pause: float, imposed: float) -> None:
        """A flush cuts our own pause short, but not one that the console asked for."""
        with self._flushes:
            self._tried = asked
            self._flushes.notify_all()
        self._stopping.wait(imposed)
        with self._flushes:
            self._flushes.wait_for(
                lambda: self._asked > asked or self._stopping.is_set(), pause - imposed
            )

    def _drain(self, spool: Spool) -> None:
        # The open segment is sealed last, so that an outage does not make a file per attempt.
        for segments in (spool.closed_segments, spool.seal):
            for segment in segments():
                self._ship(spool, spool.read(segment))
        if (held := spool.in_memory()).lines:
            self._ship(spool, held)
        if count := spool.dropped:
            # Spooled like any event, so that sending it twice counts it once.
            report = self._drop_report(count)
            if spool.append_drop_report(report, count):
                for segment in spool.seal():
                    self._ship(spool, spool.read(segment))
            else:
                self._send([report])
                spool.count_dropped(-count)

    def _scavenge(self) -> None:
        """Finish the work of processes that shared the folder and have died."""
        for slot in abandoned_slots(self._options.folder):
            try:
                if slot.instance:
                    self._connection.send(GOODBYE_PATH, Goodbye(slot.instance))
                    slot.instance = None
                self._drain(Spool(slot, self._options.max_spool_bytes))
            finally:
                slot.release()
        self._scavenge_at = time.monotonic() + SCAVENGE_SECONDS

    def _ship(self, spool: Spool, batch: Batch) -> None:
        too_large = self._send(batch.lines) if batch.lines else 0
        spool.remove(batch)
        if too_large:
            spool.count_dropped(too_large)

    def _send(self, lines: list[bytes]) -> int:
        """Return how many events were too large to be sent even alone."""
        body = gzip.compress(b"".join(lines), compresslevel=3)
        try:
            answer = decoded(self._connection.post(EVENTS_PATH, body, _HEADERS), _Answer)
        except CallFailed as error:
            if error.status != 413:
                raise
            if half := len(lines) // 2:
                return self._send(lines[:half]) + self._send(lines[half:])
            return 1
        if rejected := answer.rejected:
            causes = sorted({rejection.error for rejection in rejected})[:5]
            logger.warning(
                "The console rejected %d of %d events: %s", len(rejected), len(lines), causes
            )
        return 0
