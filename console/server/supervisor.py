"""Keeps child processes running, and stops them in order."""

import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass

# A child that lived this long is restarted at once. One that keeps dying waits longer each time.
STEADY_SECONDS = 10
LONGEST_PAUSE_SECONDS = 15
STOP_SECONDS = 8


@dataclass
class Child:
    role: str
    inherited_fds: Sequence[int] = ()
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0
    start_after: float = 0
    quick_deaths: int = 0

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.process is not None and self.process.poll() is not None:
            self._note_death(self.process, now)
        if self.process is None and now >= self.start_after:
            self.started_at = now
            self.process = subprocess.Popen(
                # -P keeps the current folder, which may hold any `console/`, off the import path.
                [sys.executable, "-P", "-m", "console.server.child", self.role],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=self.inherited_fds,
                # Ctrl-C reaches the supervisor alone, which then stops the children in order.
                start_new_session=True,
            )

    def _note_death(self, process: subprocess.Popen[bytes], now: float) -> None:
        process.communicate()
        code = process.returncode
        cause = f"signal {-code}" if code < 0 else f"exit code {code}"
        print(f"The {self.role} process ended ({cause}); restarting it.", file=sys.stderr)
        self.quick_deaths = self.quick_deaths + 1 if now - self.started_at < STEADY_SECONDS else 0
        self.start_after = now + min(0.25 * (2**self.quick_deaths - 1), LONGEST_PAUSE_SECONDS)
        self.process = None


def stop(children: Sequence[Child]) -> None:
    running = [child.process for child in children if child.process is not None]
    for child in children:
        child.process = None
    for process in running:
        process.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    for process in running:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
        process.communicate()
