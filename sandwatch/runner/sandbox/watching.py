"""Watches a sandbox's process: gathers its output, keeps its time, and applies the brake."""

import fcntl
import os
import select
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from sandwatch.runner.sandbox.interface import KIB, OUTPUT_LIMIT, TIME_LIMIT, Brake, Job, Outcome

TICK_SECONDS = 0.02
_CHUNK = 64 * KIB


class Watch:
    def __init__(self, job: Job, brake: Brake, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        assert process.stderr
        self.outcome = Outcome()
        self._brake = brake
        self._room = job.resources.output_kib * KIB
        self._poll = select.poll()
        self._handlers: dict[int, Callable[[], None]] = {}
        self._pipes = {
            process.stdout.fileno(): self.outcome.stdout,
            process.stderr.fileno(): self.outcome.stderr,
        }
        for pipe in self._pipes:
            os.set_blocking(pipe, False)
            self.on(pipe, partial(self._gather, pipe))

    def on(self, descriptor: int, handler: Callable[[], None]) -> None:
        """Call the handler whenever there is something to read."""
        self._handlers[descriptor] = handler
        self._poll.register(descriptor, select.POLLIN)

    def until(self, ended: int, seconds: float, excess: Callable[[], str]) -> bool:
        """True once `ended` can be read or has closed; False if the brake is pulled first.

        `excess` names a limit that has been passed, if any. It is asked at each tick.
        """
        self._poll.register(ended, select.POLLIN)
        deadline = time.monotonic() + seconds
        tick = time.monotonic() + TICK_SECONDS
        try:
            while not self._brake.reason:
                ready = dict(self._poll.poll(max(tick - time.monotonic(), 0) * 1000))
                for descriptor in ready.keys() - {ended}:
                    if ready[descriptor] & select.POLLIN:
                        self._handlers[descriptor]()
                    else:
                        self._poll.unregister(descriptor)
                if ended in ready:
                    return True
                if (now := time.monotonic()) >= tick:
                    self._brake.pull(TIME_LIMIT if now >= deadline else excess())
                    tick = time.monotonic() + TICK_SECONDS
            return False
        finally:
            self._poll.unregister(ended)

    def finish(self) -> Outcome:
        """Once all writers are dead."""
        for pipe in self._pipes:
            while self._read(pipe):
                pass
        self.outcome.stopped = self._brake.reason
        return self.outcome

    def _gather(self, pipe: int) -> None:
        self._read(pipe)

    def _read(self, pipe: int) -> bool:
        try:
            chunk = os.read(pipe, _CHUNK)
        except BlockingIOError:
            return False
        if len(chunk) > self._room:
            self._brake.pull(OUTPUT_LIMIT)
        kept = chunk[: self._room]
        self._pipes[pipe] += kept
        self._room -= len(kept)
        return bool(kept)


def sealed(data: bytes, closing: ExitStack) -> int:
    """A descriptor from which the data can be read, and through which nothing can be stored."""
    descriptor = os.memfd_create("sandwatch", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
    closing.callback(os.close, descriptor)
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)
    os.lseek(descriptor, 0, os.SEEK_SET)
    fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE | fcntl.F_SEAL_GROW)
    return descriptor
