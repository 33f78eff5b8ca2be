"""What every kind of sandbox is given, and what it gives back."""

import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sandwatch.policy.bundle import Filesystem, Resources, Syscalls

KIB = 1024
MIB = 1024 * KIB

# As the program sees them.
SCRATCH = "/scratch"
INPUTS = "/inputs"
OUT = "out"
PROXY_SOCKET = "/run/proxy.sock"
PROXY_PORT = 3128

CPU_LIMIT = "cpu_limit"
TIME_LIMIT = "time_limit"
MEMORY_LIMIT = "memory_limit"
DISK_LIMIT = "disk_limit"
FILE_LIMIT = "file_limit"
PROCESS_LIMIT = "process_limit"
OUTPUT_LIMIT = "output_limit"
LIMITS = (CPU_LIMIT, TIME_LIMIT, MEMORY_LIMIT, DISK_LIMIT, FILE_LIMIT, PROCESS_LIMIT, OUTPUT_LIMIT)
SYSCALL_BLOCKED = "syscall_blocked"


class Unavailable(Exception):
    """The sandbox could not be built, so nothing ran. The message gives the remedy."""


@dataclass(frozen=True, kw_only=True)
class Job:
    # A program's absolute path and its arguments. For WebAssembly, the module's path on the host.
    command: Sequence[str]
    stdin: bytes = b""
    environment: Mapping[str, str] = field(default_factory=dict)
    # By name, the files to be found under INPUTS.
    inputs: Mapping[str, bytes] = field(default_factory=dict)
    resources: Resources = field(default_factory=Resources)
    filesystem: Filesystem = field(default_factory=Filesystem)
    syscalls: Syscalls = field(default_factory=Syscalls)
    # A larger file in OUT is not read.
    max_file_bytes: int = 0
    # Takes each connection to the proxy's socket or port. Without it there is neither.
    proxy: Callable[[socket.socket], None] | None = None
    # For a probe's control run alone: no bundle, setting or call can ask for it.
    host_network: bool = False


@dataclass(kw_only=True)
class Outcome:
    # None if the program was stopped first. 128 + N for signal N.
    exit_code: int | None = None
    # The reason for which it was stopped, if it was.
    stopped: str = ""
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    blocked_syscalls: list[str] = field(default_factory=list)
    # By name, what was left in OUT: its content, or why it was not read.
    files: dict[str, bytes | str] = field(default_factory=dict)


@dataclass
class Brake:
    """Any thread may pull it. The first reason stands."""

    reason: str = ""

    def pull(self, reason: str) -> None:
        self.reason = self.reason or reason


class Sandbox(Protocol):
    def check(self) -> None:
        """Raise Unavailable if this machine cannot build one."""

    def run(self, job: Job, brake: Brake) -> Outcome:
        """Return once no process of the job is left. Raises Unavailable."""
