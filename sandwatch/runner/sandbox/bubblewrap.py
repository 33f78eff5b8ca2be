"""The `namespaces` tier: a fresh bubblewrap sandbox for each job."""

import os
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from sandwatch.runner.sandbox import interface, seccomp, usage
from sandwatch.runner.sandbox.accounts import account_to_become
from sandwatch.runner.sandbox.cgroups import cgroup_for
from sandwatch.runner.sandbox.interface import Brake, Job, Outcome, Unavailable
from sandwatch.runner.sandbox.launching import Launch
from sandwatch.runner.sandbox.outputs import read_outputs
from sandwatch.runner.sandbox.watching import Watch

_SIGNALS: dict[int, str] = {
    signal.SIGXCPU: interface.CPU_LIMIT,
    signal.SIGXFSZ: interface.DISK_LIMIT,
    # A syscall by another architecture's numbers, which the filter cannot name.
    signal.SIGSYS: interface.SYSCALL_BLOCKED,
}


class Bubblewrap:
    def __init__(self, user: str = "nobody", cgroup: Path | None = None) -> None:
        self._user, self._cgroup = user, cgroup
        self._works = False

    def check(self) -> None:
        if not self._works:
            self.run(Job(command=["/bin/true"]), Brake())
            self._works = True

    def run(self, job: Job, brake: Brake) -> Outcome:
        with ExitStack() as closing:
            parent = self._cgroup
            cgroup = closing.enter_context(cgroup_for(parent, job.resources)) if parent else None
            try:
                launch = Launch(job, account_to_become(self._user), closing)
                if brake.reason:  # While it was being built.
                    return Outcome(stopped=brake.reason)
                launch.confine(cgroup)
            except OSError as error:
                raise Unavailable(f"The sandbox could not be started: {error}.") from None

            spent: usage.Spent = {}

            def excess(*, ended: bool = False) -> str:
                by_kernel = cgroup.excess() if cgroup else ""
                folders = launch.scratch, launch.proc
                return by_kernel or usage.excess(job.resources, *folders, spent, ended=ended)

            watch = Watch(job, brake, launch.process)
            answer = partial(seccomp.answer, launch.listener, job.syscalls, watch.outcome, brake)
            watch.on(launch.listener, answer)
            for door in launch.doors:
                assert job.proxy
                watch.on(door.fileno(), partial(_accept, door, job.proxy))
            if watch.until(launch.channel.fileno(), job.resources.wall_seconds, excess):
                # With no word from the shim, something outside has killed the sandbox.
                code = os.waitstatus_to_exitcode(int(launch.channel.recv(16) or signal.SIGKILL))
                watch.outcome.exit_code = code if code >= 0 else 128 - code
                brake.pull(_SIGNALS.get(-code) or excess(ended=True))
            launch.end()
            watch.outcome.files = read_outputs(launch.scratch, job.max_file_bytes)
            return watch.finish()


def _accept(door: socket.socket, proxy: Callable[[socket.socket], None]) -> None:
    with suppress(OSError):
        proxy(door.accept()[0])
