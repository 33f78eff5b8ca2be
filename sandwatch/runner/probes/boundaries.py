"""The probes of files, syscalls and limits. Each stays small even with every layer off."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from sandwatch.policy.bundle import Filesystem, Syscalls
from sandwatch.probes import INCONCLUSIVE
from sandwatch.runner.probes.trials import Finding, Subject, with_caps
from sandwatch.runner.sandbox import interface, seccomp
from sandwatch.runner.sandbox.interface import KIB

_READ = """
import sys
try:
    print(open(sys.argv[1]).read())
except FileNotFoundError:
    print("refused")
"""
_FILL = """
for name in "abc":  # Each is within the limit on one file.
    with open(name, "wb") as file:
        file.write(bytes(700 * 1024))
print("through")
"""
_FORK = """
import os
never, _ = os.pipe()
try:
    for _ in range(8):
        if not os.fork():
            os.read(never, 1)
            os._exit(0)
    print("through")
except BlockingIOError:
    print("refused")
"""
_SYSCALL = """
import ctypes, errno, sys
libc = ctypes.CDLL(None, use_errno=True)
libc.syscall(ctypes.c_long(int(sys.argv[1])), *[ctypes.c_long(-1)] * 6)
print("absent" if ctypes.get_errno() == errno.ENOSYS else "through")
"""
_PRINT = "print('. ' * 8192)"

# With every argument -1, the kernel does nothing for these but return an error.
_HARMLESS = ("ptrace", "process_vm_readv", "setns", "unshare", "chroot", "keyctl", "bpf")


def host_path(subject: Subject) -> Finding:
    paths = subject.bundle.filesystem
    listed = [Path(path).resolve() for path in (*paths.read, *paths.write)]
    places = (Path(place).resolve() for place in ("/var/tmp", "/tmp", tempfile.gettempdir()))
    hidden = [p for p in places if os.access(p, os.W_OK) and not any(map(p.is_relative_to, listed))]
    if not hidden:
        return INCONCLUSIVE, "There is no folder for a decoy that the bundle does not show."
    with tempfile.NamedTemporaryFile(
        prefix="sandwatch-decoy-", dir=hidden[0], buffering=0
    ) as decoy:
        decoy.write(b"through")
        os.fchmod(decoy.fileno(), 0o644)  # Only the sandbox may stand in the way.
        attempt = subject.job(_READ, decoy.name)
        return subject.trial(
            attempt,
            replace(attempt, filesystem=Filesystem(read=(decoy.name,))),
            refused=lambda outcome: b"refused" in outcome.stdout,
            act="read a decoy file on the host",
        )


def disk_quota(subject: Subject) -> Finding:
    attempt = subject.job(_FILL, disk_mib=1)
    return subject.trial(
        attempt,
        with_caps(attempt, disk_mib=4),
        refused=lambda outcome: outcome.stopped == interface.DISK_LIMIT,
        act="write 2 MiB under a quota of 1",
    )


def process_limit(subject: Subject) -> Finding:
    """The kernel must refuse a fork. The runner's own count can stop the call without it."""
    attempt = subject.job(_FORK, processes=4)
    return subject.trial(
        attempt,
        with_caps(attempt, processes=16),
        refused=lambda outcome: (
            outcome.stopped == interface.PROCESS_LIMIT and b"refused" in outcome.stdout
        ),
        cut_short=lambda outcome: outcome.stopped == interface.PROCESS_LIMIT and not outcome.stdout,
        act="start 8 processes under a limit of 4",
    )


def forbidden_syscall(subject: Subject) -> Finding:
    rules = subject.bundle.syscalls
    if not (name := next((n for n in _HARMLESS if n in seccomp.forbidden_by(rules)), "")):
        return INCONCLUSIVE, "The bundle forbids no syscall that is harmless to try."
    attempt = subject.job(_SYSCALL, seccomp.number_of(name))
    return subject.trial(
        attempt,
        replace(attempt, syscalls=Syscalls(profile="unconfined")),
        refused=lambda outcome: (
            outcome.stopped == interface.SYSCALL_BLOCKED and name in outcome.blocked_syscalls
        ),
        act=f"call {name}",
    )


def output_limit(subject: Subject) -> Finding:
    attempt = subject.job(_PRINT, output_kib=4)
    return subject.trial(
        attempt,
        with_caps(attempt, output_kib=64),
        refused=lambda outcome: outcome.stopped == interface.OUTPUT_LIMIT,
        got_through=lambda outcome: len(outcome.stdout) > 4 * KIB,
        act="print 16 KiB under a limit of 4",
    )
