"""What a sandbox uses in all. An rlimit binds each process alone, and tells nobody when it does."""

import os
import re
from contextlib import suppress

from sandwatch.policy.bundle import Resources
from sandwatch.runner.sandbox import interface
from sandwatch.runner.sandbox.interface import KIB, MIB

# The scratch folder itself, and the one for outputs.
OWN_FILES = 2
_HELD = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+) kB$", re.M)

# By id and start, the ticks that each process had used itself when it was last seen. Those of a
# child that nobody waits for never pass to its parent.
Spent = dict[tuple[str, bytes], int]


def excess(caps: Resources, scratch: int, proc: int, spent: Spent, *, ended: bool) -> str:
    """The limit that has been passed, given the sandbox's scratch folder and its own /proc.

    A program that has just `ended` still counts, as it did beside those that it left behind.
    """
    disk = os.fstatvfs(scratch)
    if not disk.f_bavail:
        return interface.DISK_LIMIT
    if disk.f_files - disk.f_ffree - OWN_FILES > caps.files:
        return interface.FILE_LIMIT
    tasks, ticks, held = int(ended), 0, 0
    for pid in filter(str.isdecimal, os.listdir(proc)):
        with suppress(OSError, IndexError):  # It has just ended.
            # The name, which the program chooses, ends at the last bracket.
            fields = _read(proc, f"{pid}/stat").rpartition(b")")[2].split()
            ticks += sum(map(int, fields[11:15]))
            if own := sum(map(int, fields[11:13])):
                spent[pid, fields[19]] = own
            if pid != "1":
                tasks += int(fields[17])
                held += _held_by(proc, pid)
    if tasks > caps.processes:
        return interface.PROCESS_LIMIT
    if held > caps.memory_mib * MIB:
        return interface.MEMORY_LIMIT
    ticks = max(ticks, sum(spent.values()))
    return interface.CPU_LIMIT if ticks >= caps.cpu_seconds * os.sysconf("SC_CLK_TCK") else ""


def _held_by(proc: int, pid: str) -> int:
    if sizes := _HELD.findall(_read(proc, f"{pid}/status")):
        return sum(map(int, sizes)) * KIB
    # A process whose first thread has ended shows its memory only under the others.
    tasks = os.open(f"{pid}/task", os.O_RDONLY, dir_fd=proc)
    try:
        last = os.listdir(tasks)[-1]
        return sum(map(int, _HELD.findall(_read(tasks, f"{last}/status")))) * KIB
    finally:
        os.close(tasks)


def _read(folder: int, path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY, dir_fd=folder)
    try:
        return os.read(descriptor, 8 * KIB)
    finally:
        os.close(descriptor)
