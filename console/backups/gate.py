"""Keeps every process off the data while a restore replaces it.

Whoever uses the data shares the lock IN_USE. A restore takes RESTORE, at which servers let go by
starting themselves anew, and then takes IN_USE. So nothing that a process read, cached or had under
way before the restore is ever written after it.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from django.db import Error as DatabaseError

from console.backups.locks import FileLocks, Locks, own_locks, take_within
from console.backups.unfinished import read_note
from trust.errors import Conflict

RESTORE, IN_USE = "restore", "in-use"
LOOK_SECONDS = 0.5
PATIENCE_SECONDS = 30


@contextmanager
def using_data() -> Iterator[None]:
    """For a command, which a restore waits for."""
    with closing(own_locks()) as locks:
        if obstacle := _enter(locks):
            raise Conflict(obstacle)
        yield


def serve_between_restores() -> None:
    """For a server's process, before it touches the data."""
    locks, entered = own_locks(), False
    # With the database away, the process starts as it would without this, and enters later.
    with suppress(DatabaseError):
        if obstacle := _enter(locks):
            print(f"{obstacle} Waiting.", file=sys.stderr, flush=True)
            while _enter(locks):
                time.sleep(LOOK_SECONDS)
            _start_anew()  # The keys that it has read may have been replaced.
        entered = True
    threading.Thread(target=_watch, args=(locks, entered), daemon=True, name="gate").start()


@contextmanager
def sole_use() -> Iterator[None]:
    """Servers step aside, and come back by themselves."""
    with closing(own_locks()) as locks:
        if not take_within(locks, RESTORE, 2):
            raise Conflict("Another restore or move is under way.")
        if not take_within(locks, IN_USE, PATIENCE_SECONDS):
            raise Conflict(
                "Another command, such as a backup or an import, is using the data. Nothing was "
                "changed; try again when it has ended."
            )
        yield


@contextmanager
def standing_still(folder: Path) -> Iterator[None]:
    """An embedded install that is not running, and cannot be started meanwhile."""
    with closing(FileLocks(folder)) as locks:
        if not (take_within(locks, IN_USE, 2) and take_within(locks, RESTORE, 2)):
            raise Conflict(
                f"Sandwatch is running on {folder}. Stop it first, or what it takes in from now on "
                "would be left behind. Runners keep their state and spool their events meanwhile."
            )
        yield


def _enter(locks: Locks) -> str:
    """Return what stands in the way, if anything does."""
    if _is_wanted(locks) or not locks.take(IN_USE, shared=True):
        return "A restore or move is under way."
    if note := read_note():
        locks.release_shared(IN_USE)
        return f"A {note.command} was cut short, so the data is not whole. {note.advice}"
    return ""


def _is_wanted(locks: Locks) -> bool:
    if is_free := locks.take(RESTORE, shared=True):
        locks.release_shared(RESTORE)
    return not is_free


def _watch(locks: Locks, entered: bool) -> None:
    while True:
        time.sleep(LOOK_SECONDS)
        try:
            if _is_wanted(locks) if entered else _enter(locks):
                _start_anew()
            entered = True
        except DatabaseError:
            # The lock went with the connection.
            entered = False
            with suppress(DatabaseError):
                locks.close()


def _start_anew() -> NoReturn:
    """As abrupt as a kill, which loses nothing that was acknowledged."""
    os.execv(sys.executable, sys.orig_argv)
