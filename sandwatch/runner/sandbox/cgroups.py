"""A cgroup for each call, where the runner has been delegated a part of the v2 hierarchy."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sandwatch.policy.bundle import Resources
from sandwatch.runner.sandbox.interface import MEMORY_LIMIT, MIB, PROCESS_LIMIT, Unavailable
from sandwatch.runner.sandbox.layout import SPARE_PROCESSES

_CONTROLLERS = ("cpu", "memory", "pids")
_ONE_CORE = "100000 100000"

logger = logging.getLogger("sandwatch.runner")


@dataclass(frozen=True)
class Cgroup:
    path: Path

    def admit(self, pid: int) -> None:
        (self.path / "cgroup.procs").write_text(str(pid))

    def excess(self) -> str:
        """The limit at which the kernel has stepped in, if any."""
        if self._count("memory.events", "oom_kill"):
            return MEMORY_LIMIT
        return PROCESS_LIMIT if self._count("pids.events", "max") else ""

    def _count(self, file: str, key: str) -> int:
        lines = (self.path / file).read_text().splitlines()
        return int(dict(line.split() for line in lines).get(key, 0))


def delegated() -> Path | None:
    """This process's cgroup, made ready for calls, if systemd has marked it as delegated."""
    try:
        own = Path("/proc/self/cgroup").read_text().partition("0::/")[2].strip()
        parent = Path("/sys/fs/cgroup", own)
        if not {"user.delegate", "trusted.delegate"}.intersection(os.listxattr(parent)):
            return None
    except OSError:
        return None
    try:
        return take_over(parent)
    except OSError as error:
        logger.warning("The delegated cgroup is not used: %s", error)
        return None


def take_over(parent: Path) -> Path:
    if missing := set(_CONTROLLERS) - set((parent / "cgroup.controllers").read_text().split()):
        raise OSError(f"it lacks the controllers {', '.join(sorted(missing))}")
    # A cgroup that shares out resources may hold no process itself.
    (parent / "runner").mkdir(exist_ok=True)
    Cgroup(parent / "runner").admit(os.getpid())
    (parent / "cgroup.subtree_control").write_text(" ".join(f"+{c}" for c in _CONTROLLERS))
    return parent


@contextmanager
def cgroup_for(parent: Path, caps: Resources) -> Iterator[Cgroup]:
    path = parent / f"call-{secrets.token_hex(8)}"
    try:
        try:
            path.mkdir()
            # The scratch folder is memory too.
            (path / "memory.max").write_text(str((caps.memory_mib + caps.disk_mib) * MIB))
            (path / "pids.max").write_text(str(min(caps.processes + SPARE_PROCESSES, 2**22)))
            (path / "cpu.max").write_text(_ONE_CORE)
            if (path / "memory.swap.max").exists():
                (path / "memory.swap.max").write_text("0")
        except OSError as error:
            raise Unavailable(f"Check the delegation of the cgroup {parent}: {error}") from None
        yield Cgroup(path)
    finally:
        with suppress(OSError):
            path.rmdir()
