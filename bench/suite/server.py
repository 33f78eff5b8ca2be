"""A real `sandwatch up`, with default settings, on a throwaway install."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path
from typing import ParamSpec, TypeVar

from bench.suite import inside

Params = ParamSpec("Params")
Result = TypeVar("Result")

SANDWATCH = str(Path(sys.executable).with_name("sandwatch"))
_GREETING = "Sandwatch is running at "


class Server:
    def __init__(self, folder: Path, url: str, pid: int, helper: ProcessPoolExecutor) -> None:
        self.folder, self.url, self._pid, self._helper = folder, url, pid, helper
        self.seconds_to_ready = 0.0

    def call(
        self, work: Callable[Params, Result], /, *args: Params.args, **kwargs: Params.kwargs
    ) -> Result:
        """Run a function of `inside` with this install's settings, in a process apart."""
        return self._helper.submit(work, *args, **kwargs).result()

    def await_folding(self, seconds: float = 300) -> bool:
        deadline = time.monotonic() + seconds
        while self.call(inside.has_backlog):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
        return True

    def drop_backlog(self) -> None:
        """Leave what is waiting unfolded for good, which no real install may do. SQLite only."""
        with (
            closing(sqlite3.connect(self.folder / "events.sqlite3", timeout=300)) as events,
            events,
        ):
            events.execute("DELETE FROM event_batches")

    def cpu_seconds(self) -> dict[str, float]:
        """By the role of the process."""
        return self._summed("stat", _cpu_seconds)

    def megabytes(self) -> dict[str, float]:
        """By role. Pages that processes share are counted once (PSS)."""
        return self._summed(
            "smaps_rollup", lambda text: int(text.split("Pss:")[1].split()[0]) / 1e3
        )

    def _summed(self, file: str, read: Callable[[str], float]) -> dict[str, float]:
        sums: dict[str, float] = {}
        for process in _family(Path(f"/proc/{self._pid}")):
            with suppress(OSError, IndexError):  # It has ended meanwhile.
                last = (process / "cmdline").read_text().rstrip("\0").split("\0")[-1]
                role = "supervisor" if process.name == str(self._pid) else last
                sums[role] = sums.get(role, 0) + read((process / file).read_text())
        return sums


@contextmanager
def data_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sandwatch-bench-") as folder:
        yield Path(folder)


@contextmanager
def running(folder: Path, database_url: str = "") -> Iterator[Server]:
    settings = {"SANDWATCH_DATA_DIR": str(folder), "SANDWATCH_DATABASE_URL": database_url}
    inherited = {name: v for name, v in os.environ.items() if not name.startswith("SANDWATCH_")}
    env = inherited | {name: value for name, value in settings.items() if value}
    began = time.perf_counter()
    command = [SANDWATCH, "up", "--port", "0"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            # It greets once /readyz has answered.
            if not (greeting := process.stdout.readline()).startswith(_GREETING):
                raise RuntimeError("The server did not start; its error is above.")
            ready, url = time.perf_counter() - began, greeting.removeprefix(_GREETING).split()[0]
            env["SANDWATCH_PUBLIC_URL"] = url
            with ProcessPoolExecutor(1, get_context("spawn"), inside.enter, (env,)) as helper:
                server = Server(folder, url, process.pid, helper)
                server.seconds_to_ready = ready
                yield server
        finally:
            process.terminate()


def copy_install(source: Path, target: Path) -> None:
    """While no events arrive. They are copied first, so that none is folded twice or never."""
    shutil.copytree(source / "keys", target / "keys")
    for name in ("events.sqlite3", "control.sqlite3"):
        with (
            closing(sqlite3.connect(source / name)) as original,
            closing(sqlite3.connect(target / name)) as copy,
        ):
            original.backup(copy)


def _family(process: Path) -> Iterator[Path]:
    yield process
    for listing in process.glob("task/*/children"):
        with suppress(OSError):
            for child in listing.read_text().split():
                yield from _family(process.parent / child)


def _cpu_seconds(stat: str) -> float:
    user, system = stat.rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
