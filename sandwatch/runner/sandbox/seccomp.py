"""Compiles a bundle's syscall rules, and answers the kernel when one of them is met."""

import errno
import fcntl
import mmap
import os
import socket
import struct
from contextlib import suppress
from functools import lru_cache
from types import ModuleType

from sandwatch.policy.bundle import Syscalls
from sandwatch.runner.sandbox.interface import (
    MEMORY_LIMIT,
    SYSCALL_BLOCKED,
    Brake,
    Outcome,
    Unavailable,
)
from sandwatch.runner.sandbox.profiles import ABSENT, FORBIDDEN, NEEDED_TO_START, ORDINARY

# A network namespace does not confine every family: AF_VSOCK reaches the hypervisor.
_FAMILIES = (1, socket.AF_INET, socket.AF_INET6, 16)  # With AF_UNIX and AF_NETLINK.
_MAKE_SOCKETS = ("socket", "socketpair")
_MAX_NAMED = 32

# From linux/seccomp.h. pyseccomp can answer only for a filter that it loaded itself.
_NOTICE = struct.Struct("QIIiIQ6Q")
_ANSWER = struct.Struct("QqiI")
_RECEIVE, _SEND = 0xC0502100, 0xC0182101


def library() -> ModuleType:
    try:
        import pyseccomp
    except (ImportError, RuntimeError, OSError) as error:
        remedy = "Install libseccomp 2.5 or newer, where `ldconfig -p` lists it"
        raise Unavailable(f"{remedy} ({error}).") from None
    module: ModuleType = pyseccomp
    return module


def number_of(name: str) -> int:
    """-1 if libseccomp does not know it, and lower if only other architectures have it."""
    return int(library().resolve_syscall(library().Arch.NATIVE, name))


def check_rules(rules: Syscalls) -> None:
    """Raises ValueError for rules that could not be kept."""
    if needed := NEEDED_TO_START.intersection(rules.deny):
        raise ValueError(f"no program can start without {', '.join(sorted(needed))}")
    if unknown := [name for name in rules.deny if number_of(name) == -1]:
        raise ValueError(f"this machine's libseccomp does not know {', '.join(unknown)}")


def forbidden_by(rules: Syscalls) -> frozenset[str]:
    """Those that stop a call."""
    by_profile = frozenset() if rules.profile == "unconfined" else FORBIDDEN
    return by_profile.difference(rules.allow).union(rules.deny)


@lru_cache(maxsize=32)
def compile_filter(rules: Syscalls, memory_bytes: int) -> bytes:
    seccomp = library()
    arg, strict = seccomp.Arg, rules.profile == "strict"
    program = seccomp.SyscallFilter(seccomp.NOTIFY if strict else seccomp.ALLOW)
    program.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)
    # By syscall, the cases that are excepted from the default. An empty case is every one.
    cases: dict[str, list[list[object]]]
    by_family = set() if rules.profile == "unconfined" else set(_MAKE_SOCKETS)
    by_family.difference_update(rules.allow, rules.deny)
    if strict:
        cases = {name: [[]] for name in ORDINARY.union(rules.allow).difference(rules.deny)}
        read_only = arg(2, seccomp.MASKED_EQ, mmap.PROT_WRITE, 0)
        cases["mmap"] = [[arg(1, seccomp.LE, memory_bytes)], [read_only]]
        for name in by_family:
            cases[name] = [[arg(0, seccomp.EQ, family)] for family in _FAMILIES]
    else:
        absent = ABSENT.difference(rules.allow) if rules.profile == "standard" else ()
        cases = {name: [[]] for name in forbidden_by(rules).union(absent)}
        writable = arg(2, seccomp.MASKED_EQ, mmap.PROT_WRITE, mmap.PROT_WRITE)
        cases["mmap"] = [[arg(1, seccomp.GT, memory_bytes), writable]]
        others = set(range(max(_FAMILIES))).difference(_FAMILIES)
        for name in by_family:
            cases[name] = [[arg(0, seccomp.EQ, family)] for family in others]
            cases[name].append([arg(0, seccomp.GT, max(_FAMILIES))])
    for name, alternatives in cases.items():
        for conditions in alternatives if number_of(name) >= 0 else ():
            program.add_rule(seccomp.ALLOW if strict else seccomp.NOTIFY, name, *conditions)
    with open(os.memfd_create("filter"), "w+b", buffering=0) as file:
        program.export_bpf(file)
        file.seek(0)
        return file.read()


def answer(listener: int, rules: Syscalls, outcome: Outcome, brake: Brake) -> None:
    """Deal with one syscall that the filter holds. It is never carried out."""
    notice = bytearray(_NOTICE.size)
    try:
        fcntl.ioctl(listener, _RECEIVE, notice)
    except OSError:  # Its process has died, or taken a signal.
        return
    identity, _, _, number, *_ = _NOTICE.unpack(notice)
    name = _name_of(number)
    if name == "mmap":
        # The rlimit would only fail the request, and nobody would learn why the program died.
        brake.pull(MEMORY_LIMIT)
        return
    stops = name in forbidden_by(rules)
    named = outcome.blocked_syscalls
    if name not in named and (stops or len(named) < _MAX_NAMED):
        named.append(name)
    if stops:
        brake.pull(SYSCALL_BLOCKED)
        return
    error = errno.EAFNOSUPPORT if name in _MAKE_SOCKETS else errno.ENOSYS
    with suppress(OSError):
        fcntl.ioctl(listener, _SEND, _ANSWER.pack(identity, 0, -error, 0))


def _name_of(number: int) -> str:
    try:
        return str(library().resolve_syscall(library().Arch.NATIVE, number).decode())
    except (ValueError, OSError):
        return f"syscall_{number}"
