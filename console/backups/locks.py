"""Named locks that end with their process: files when embedded, else PostgreSQL's own."""

import fcntl
import os
import time
from pathlib import Path
from typing import Protocol

from django.conf import settings

from console.backups.connections import connect, is_embedded, run

_PAUSE_SECONDS = 0.05


class Locks(Protocol):
    def take(self, name: str, *, shared: bool) -> bool:
        """It does not wait."""

    def release_shared(self, name: str) -> None: ...

    def close(self) -> None: ...


class FileLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, int] = {}

    def take(self, name: str, *, shared: bool) -> bool:
        if name not in self._files:
            path = self._folder / f"{name}.lock"
            self._files[name] = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(self._files[name], mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def release_shared(self, name: str) -> None:
        fcntl.flock(self._files[name], fcntl.LOCK_UN)

    def close(self) -> None:
        while self._files:
            os.close(self._files.popitem()[1])


class AdvisoryLocks:
    def __init__(self) -> None:
        self._database = connect()
        self._database.inc_thread_sharing()

    def take(self, name: str, *, shared: bool) -> bool:
        return self._call("pg_try_advisory_lock" + "_shared" * shared, name)

    def release_shared(self, name: str) -> None:
        self._call("pg_advisory_unlock_shared", name)

    def close(self) -> None:
        """The next call connects again."""
        self._database.close()

    def _call(self, function: str, name: str) -> bool:
        sql = f"SELECT {function}(hashtext(%s))"
        return bool(run(self._database, sql, f"sandwatch {name}")[0][0])


def own_locks() -> Locks:
    return FileLocks(settings.DATA_DIR) if is_embedded() else AdvisoryLocks()


def take_within(locks: Locks, name: str, seconds: float) -> bool:
    """For this process alone."""
    deadline = time.monotonic() + seconds
    while not (taken := locks.take(name, shared=False)) and time.monotonic() < deadline:
        time.sleep(_PAUSE_SECONDS)
    return taken
