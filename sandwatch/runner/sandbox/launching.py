"""Starts bubblewrap, takes what the shim hands out, and sees that nothing outlives the job."""

import array
import ctypes
import marshal
import os
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from sandwatch.runner.sandbox import layout, seccomp
from sandwatch.runner.sandbox.accounts import Account
from sandwatch.runner.sandbox.cgroups import Cgroup
from sandwatch.runner.sandbox.interface import INPUTS, MIB, PROXY_PORT, PROXY_SOCKET, Job
from sandwatch.runner.sandbox.remedies import find_bubblewrap, why_it_failed
from sandwatch.runner.sandbox.watching import sealed

START_SECONDS = 20
_PR_SET_CHILD_SUBREAPER = 36
_SHIM = Path(__file__).with_name("shim.py").read_text()


class Launch:
    """All that it opens is closed, and all that it starts is ended, by `closing`."""

    def __init__(self, job: Job, account: Account | None, closing: ExitStack) -> None:
        bubblewrap = [*(account.prefix() if account else ()), find_bubblewrap()]
        _adopt_orphans()
        self._closing = closing
        # Where the sandbox's connections to the proxy arrive.
        self.doors: list[socket.socket] = []
        self._shim: int | None = None
        self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        closing.enter_context(self.channel)
        self.channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self.channel.settimeout(START_SECONDS)
        with ExitStack() as until_built:
            with theirs:
                inputs = {name: sealed(data, until_built) for name, data in job.inputs.items()}
                mounts = self._mount_proxy(account, until_built) if job.proxy else []
                for name, descriptor in inputs.items():
                    mounts += ["--file", str(descriptor), f"{INPUTS}/{name}"]
                for_shim = [theirs.fileno(), sealed(_orders(job), until_built)]
                shim = [layout.PYTHON, "-ISc", _SHIM, *map(str, for_shim)]
                self.process = subprocess.Popen(
                    [*bubblewrap, *layout.arguments(job, mounts), *shim],
                    stdin=sealed(job.stdin, until_built),
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    pass_fds=[*for_shim, *inputs.values()],
                    env={},
                    cwd="/",
                    start_new_session=True,
                )
            closing.enter_context(self.process)
            closing.callback(self.end)
            self._pid, (self.scratch, self.proc, *ports) = self._receive(b"built")
        self._shim = os.pidfd_open(self._pid)
        self.doors += [closing.enter_context(socket.socket(fileno=os.dup(p))) for p in ports]
        for door in self.doors:
            door.setblocking(False)
        for pipe in (self.process.stdout, self.process.stderr):
            if account and pipe:  # Or the program could not open /dev/stdout.
                os.fchown(pipe.fileno(), *account)

    def confine(self, cgroup: Cgroup | None) -> None:
        """Let the program start, under its limits and its filter."""
        if cgroup:
            cgroup.admit(self._pid)
        self.channel.send(b"!")
        _, [self.listener] = self._receive(b"confined")

    def end(self) -> None:
        """The kernel ends all of a namespace with its process 1, which is the last to go."""
        if self.process.returncode is not None:
            return
        if self._shim is None:
            self._end_unbuilt()
            return
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._shim, signal.SIGKILL)
        self.process.wait()
        with suppress(ChildProcessError):  # It is ours only if bubblewrap died first.
            os.waitid(os.P_PIDFD, self._shim, os.WEXITED)
        os.close(self._shim)

    def _end_unbuilt(self) -> None:
        pid, children = self.process.pid, []
        with suppress(OSError):
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        self.process.kill()
        self.process.wait()
        for child in map(int, children):
            with suppress(ChildProcessError):
                if not os.waitpid(child, os.WNOHANG)[0]:
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)

    def _receive(self, expected: bytes) -> tuple[int, list[int]]:
        """The sender's process id, and the descriptors that it sent."""
        message, parts, _, _ = self.channel.recvmsg(16, 256, socket.MSG_CMSG_CLOEXEC)
        by_kind = {kind: data for _, kind, data in parts}
        descriptors = array.array("i", by_kind.get(socket.SCM_RIGHTS, b"")).tolist()
        for descriptor in descriptors:
            self._closing.callback(os.close, descriptor)
        if message != expected:
            self.end()
            raise why_it_failed(self.process)
        return struct.unpack("3i", by_kind[socket.SCM_CREDENTIALS])[0], descriptors

    def _mount_proxy(self, account: Account | None, until_built: ExitStack) -> list[str]:
        """The socket keeps working through its mount once its name on the host is gone."""
        folder = Path(tempfile.mkdtemp(prefix="sandwatch-"))
        until_built.callback(shutil.rmtree, folder)
        door = self._closing.enter_context(socket.socket(socket.AF_UNIX))
        door.bind(str(folder / "proxy"))
        door.listen(64)
        if account:
            os.chown(folder / "proxy", *account)
            folder.chmod(0o711)
        self.doors.append(door)
        return ["--ro-bind", str(folder / "proxy"), PROXY_SOCKET]


def _orders(job: Job) -> bytes:
    """Not on the command line, which any user of the machine can read."""
    orders = {
        "command": list(job.command),
        "environment": layout.environment(job),
        "rlimits": layout.rlimits(job.resources),
        "filter": seccomp.compile_filter(job.syscalls, job.resources.memory_mib * MIB),
        "numbers": {name: seccomp.number_of(name) for name in ("prctl", "seccomp")},
        "proxy_port": PROXY_PORT if job.proxy else 0,
    }
    return marshal.dumps(orders, 4)


@cache
def _adopt_orphans() -> None:
    """Process 1 of a container may never reap them."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
