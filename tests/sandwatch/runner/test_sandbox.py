"""The namespaces tier. Each program here stays small even if its limit does nothing."""

import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sandwatch.policy.bundle import Filesystem, Resources
from sandwatch.runner.sandbox import cgroups, watching
from sandwatch.runner.sandbox.bubblewrap import Bubblewrap
from sandwatch.runner.sandbox.interface import Brake, Job, Unavailable
from sandwatch.runner.sandbox.launching import Launch
from tests.support.sandboxes import descendants
from tests.support.waiting import wait_for

NAMESPACES = ("cgroup", "ipc", "mnt", "net", "pid", "user", "uts")


def test_a_call_shares_no_namespace_capability_or_variable_with_the_runner(rig, monkeypatch):
    monkeypatch.setenv("DECOY", "from-the-host")
    seen = rig().shell("readlink /proc/self/ns/*; cat /proc/self/status /proc/self/uid_map; env")
    for name in NAMESPACES:
        assert f"{name}:[" in seen.stdout
        assert str(Path(f"/proc/self/ns/{name}").readlink()) not in seen.stdout
    for line in ("CapEff:\t" + "0" * 16, "CapBnd:\t" + "0" * 16, "NoNewPrivs:\t1", "Seccomp:\t2"):
        assert line in seen.stdout
    assert "from-the-host" not in seen.stdout


def test_only_the_scratch_folder_is_writable_and_it_does_not_last(rig):
    runner = rig()
    tried = "for d in / /usr /etc /dev /dev/shm /tmp /scratch; do touch $d/x && echo $d; done"
    assert runner.shell(tried).stdout.split() == ["/tmp", "/scratch"]
    assert runner.shell("ls -A /scratch").stdout.split() == ["out"]
    assert runner.shell("ls -d /home /root /var /etc/passwd").stdout == ""


def test_a_program_has_no_descriptor_of_the_shim_and_cannot_reach_its_memory(rig):
    seen = rig().shell("ls /proc/$$/fd; head -c1 /proc/1/mem; echo out >/dev/stdout")
    assert seen.stdout.split() == ["0", "1", "2", "out"]
    assert "Permission denied" in seen.stderr


def test_the_bundles_paths_are_shown_and_never_as_root(rig, shared):
    for name in ("read", "write", "hidden"):
        (shared / name).mkdir()
        (shared / name).chmod(0o777)
    runner = rig(filesystem={"read": [f"{shared}/read"], "write": [f"{shared}/write"]})
    assert runner.shell(f"cd {shared}; ls; touch read/x write/x").stdout.split() == [
        "read",
        "write",
    ]
    [made] = shared.glob("*/x")
    assert made.parent.name == "write"
    assert made.stat().st_uid != 0


FORKS = "import os, time\nfor _ in range(3): os.fork()\n"
UNWAITED = """
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(6):
    ended, held = os.pipe()
    if not os.fork():
        while time.process_time() < 0.4: pass
        os._exit(0)
    os.close(held)
    os.read(ended, 1)
"""


@pytest.mark.parametrize(
    ("reason", "caps", "code"),
    [
        (
            "cpu_limit",
            {"cpu_seconds": 1},
            FORKS + "while time.process_time() < 0.4: pass\ntime.sleep(9)",
        ),
        pytest.param("cpu_limit", {"cpu_seconds": 1}, UNWAITED, id="unwaited"),
        ("time_limit", {"wall_seconds": 2}, "import time; time.sleep(20)"),
        ("memory_limit", {"memory_mib": 32}, "bytearray(64 << 20)"),
        ("memory_limit", {"memory_mib": 64}, FORKS + "held = b'x' * (16 << 20); time.sleep(9)"),
        ("disk_limit", {"disk_mib": 1}, "open('x', 'wb').write(bytes(2 << 20))"),
        ("file_limit", {"files": 20}, "for n in range(50): open(str(n), 'w')"),
        ("process_limit", {"processes": 3}, FORKS + "time.sleep(9)"),
        ("output_limit", {"output_kib": 1}, "print('a b ' * 5000)"),
    ],
)
def test_each_limit_stops_the_call_with_its_reason_and_what_it_had_printed(rig, reason, caps, code):
    runner = rig(resources=caps)
    result = runner.python(f"print('begun')\n{code}")
    assert (result.status, result.reason) == ("stopped", reason)
    assert result.stdout.startswith("begun\n")
    assert len(result.stdout + result.stderr) <= 1024
    assert runner.logged("resource_limit", "reason", "call") == [(reason, result.call)]


def test_a_program_that_gives_up_at_the_process_limit_before_the_next_look(rig, monkeypatch):
    monkeypatch.setattr(watching, "TICK_SECONDS", 20)
    result = rig(resources={"processes": 3}).shell("for n in 1 2 3 4 5; do sleep 9 & done")
    assert result.reason == "process_limit"
    assert "fork" in result.stderr


def test_a_call_may_use_all_of_its_limits(rig):
    result = rig(resources={"processes": 3, "files": 5, "output_kib": 1}).shell(
        "touch 1 2 3 4 5; sleep 0.2 | sleep 0.2; head -c 1024 /dev/zero; exit 7"
    )
    assert (result.status, result.exit_code, len(result.stdout)) == ("completed", 7, 1024)


PTRACE = "import ctypes; ctypes.CDLL(None).ptrace(-1, 0, 0, 0)"


@pytest.mark.parametrize(
    ("syscalls", "code", "status", "named"),
    [
        ({}, PTRACE, "stopped", ["ptrace"]),
        ({"profile": "standard"}, PTRACE, "stopped", ["ptrace"]),
        ({"allow": ["ptrace"]}, PTRACE, "completed", []),
        ({"allow": ["ptrace"], "deny": ["ptrace"]}, PTRACE, "stopped", ["ptrace"]),
        ({"profile": "unconfined"}, PTRACE, "completed", []),
        ({"profile": "unconfined", "deny": ["umask"]}, "os.umask(0)", "stopped", ["umask"]),
        ({}, "os.nice(1)", "completed", ["setpriority"]),
        ({"profile": "standard"}, "os.nice(1)", "completed", []),
        ({"profile": "standard"}, "os.memfd_create('x')", "completed", ["memfd_create"]),
        ({}, "import socket; socket.socket(40)", "completed", ["socket"]),
        ({"profile": "standard"}, "import socket; socket.socket(40)", "completed", ["socket"]),
        ({}, "import socket; socket.socketpair()", "completed", []),
        ({}, "import socket; socket.socketpair(40)", "completed", ["socketpair"]),
        (
            {"profile": "standard"},
            "import socket; socket.socketpair(40)",
            "completed",
            ["socketpair"],
        ),
    ],
)
def test_a_blocked_syscall_is_named(rig, syscalls, code, status, named):
    runner = rig(syscalls=syscalls)
    result = runner.python(f"import os\n{code}")
    assert (result.status, result.blocked_syscalls) == (status, named)
    assert (result.exit_code == 0) == (not named)
    assert runner.logged("syscall", "resource", "decision") == [(name, "deny") for name in named]


def test_a_call_that_is_stopped_while_its_sandbox_is_built_never_starts(bwrap, shared, monkeypatch):
    confine = Launch.confine

    def then_stall(launch, cgroup):
        confine(launch, cgroup)
        wait_for((shared / "ran").exists)

    monkeypatch.setattr(Launch, "confine", then_stall)
    job = Job(command=["/bin/touch", f"{shared}/ran"], filesystem=Filesystem(write=(str(shared),)))
    before = descendants(os.getpid())
    assert Bubblewrap().run(job, Brake("tool_disabled")).stopped == "tool_disabled"
    assert not (shared / "ran").exists()
    assert descendants(os.getpid()) <= before


@pytest.mark.slow
def test_five_hundred_calls_leave_no_process_mount_descriptor_or_file(rig, shared, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(shared))
    runner = rig(resources={"output_kib": 1})
    commands = ["sleep 60 & touch x", "setsid sleep 60 & exit 3", "yes", "kill -9 $$", "true"]

    def held():
        descriptors = len(list(Path("/proc/self/fd").iterdir()))
        return descendants(os.getpid()), Path("/proc/self/mountinfo").read_text(), descriptors

    runner.shell("true")
    processes, mounts, descriptors = held()
    with ThreadPoolExecutor(4) as pool:
        statuses = [result.status for result in pool.map(runner.shell, commands * 100)]
    assert (statuses.count("completed"), statuses.count("stopped")) == (400, 100)
    after = held()
    assert after[0] <= processes
    assert after[1] == mounts
    assert after[2] <= descriptors
    assert list(shared.iterdir()) == []


def test_nothing_is_left_when_bubblewrap_itself_is_killed(rig, shared):
    runner, before = rig(filesystem={"write": [str(shared)]}), descendants(os.getpid())
    with ThreadPoolExecutor() as pool:
        calling = pool.submit(runner.shell, f"touch {shared}/up; sleep 20")
        wait_for((shared / "up").exists)
        own = descendants(os.getpid()) - before
        [outer] = (pid for pid in own if Path(f"/proc/{pid}/comm").read_text() == "bwrap\n")
        os.kill(outer, signal.SIGKILL)
        assert calling.result().exit_code == 137
    assert descendants(os.getpid()) <= before


@pytest.mark.parametrize(
    ("script", "remedy"),
    [
        (None, "apt install bubblewrap"),
        ("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "AppArmor"),
        ("echo 'bwrap: Unknown option --disable-userns' >&2; exit 1", "0.8 or newer"),
    ],
)
def test_without_a_working_bubblewrap_the_call_is_refused_with_the_remedy(
    rig, shared, monkeypatch, script, remedy
):
    if script:
        (shared / "bwrap").write_text(f"#!/bin/sh\n{script}")
        (shared / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(shared))
    runner = rig()
    result = runner.python(f"open('{shared}/ran', 'w')")
    assert (result.status, result.reason) == ("refused", "isolation_unavailable")
    assert remedy in result.remedy
    assert not (shared / "ran").exists()
    assert runner.logged("tool_call", "decision") == [("deny",)]


@pytest.mark.parametrize(("isolation", "remedy"), [("vm", "virtual"), ("wasm", "asks for wasm")])
def test_an_isolation_that_the_tool_cannot_have_is_refused(rig, isolation, remedy):
    result = rig(isolation=isolation).python("pass")
    assert result.reason == "isolation_unavailable"
    assert remedy in result.remedy


def test_isolation_none_still_gets_a_sandbox(rig):
    assert rig(isolation="none").shell("uname -n").stdout == "sandbox\n"


class TestCgroups:
    """Against a folder that is laid out as the kernel documents a cgroup."""

    def test_the_runner_steps_aside_and_shares_out_the_controllers(self, tmp_path):
        (tmp_path / "cgroup.controllers").write_text("cpu io memory\n")
        with pytest.raises(OSError, match="lacks the controllers pids"):
            cgroups.take_over(tmp_path)
        (tmp_path / "cgroup.controllers").write_text("cpu io memory pids\n")
        cgroups.take_over(tmp_path)
        assert (tmp_path / "runner/cgroup.procs").read_text() == str(os.getpid())
        assert (tmp_path / "cgroup.subtree_control").read_text() == "+cpu +memory +pids"

    def test_a_call_gets_its_caps_and_the_kernels_stops_are_named(self, tmp_path):
        caps = Resources(memory_mib=100, disk_mib=28, processes=8)
        with cgroups.cgroup_for(tmp_path, caps) as cgroup:
            assert (cgroup.path / "memory.max").read_text() == str(128 << 20)
            assert (cgroup.path / "pids.max").read_text() == "10"
            for kills, refusals, reason in (
                (0, 0, ""),
                (0, 1, "process_limit"),
                (1, 0, "memory_limit"),
            ):
                (cgroup.path / "memory.events").write_text(f"max 3\noom_kill {kills}\n")
                (cgroup.path / "pids.events").write_text(f"max {refusals}\n")
                assert cgroup.excess() == reason

    def test_a_sandbox_joins_its_cgroup_before_the_program_starts(self, rig, tmp_path, monkeypatch):
        joined = []

        def admit(cgroup, pid):
            joined.append((Path(f"/proc/{pid}/comm").read_text(), descendants(pid)))
            (cgroup.path / "memory.events").write_text(f"oom_kill {len(joined) - 1}\n")
            (cgroup.path / "pids.events").write_text("max 0\n")

        monkeypatch.setattr(cgroups, "delegated", lambda: tmp_path)
        monkeypatch.setattr(cgroups.Cgroup, "admit", admit)
        assert rig().shell("sleep 9").reason == "memory_limit"
        assert joined == [("python3\n", set())] * 2

    def test_a_cgroup_that_cannot_be_made_refuses_the_call(self, tmp_path):
        with pytest.raises(Unavailable), cgroups.cgroup_for(tmp_path / "gone", Resources()):
            pass
