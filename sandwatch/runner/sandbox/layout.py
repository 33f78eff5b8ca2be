"""What a program finds inside bubblewrap: its namespaces, files, environment and rlimits."""

import resource
from functools import cache
from pathlib import Path

from sandwatch.policy.bundle import Resources
from sandwatch.runner.sandbox.interface import MIB, OUT, PROXY_PORT, PROXY_SOCKET, SCRATCH, Job

PYTHON = "/usr/bin/python3"
# The shim, and one more, by which a program is seen to have passed its limit.
SPARE_PROCESSES = 2

# `--unshare-all` only tries for a user namespace, which is not enough for `--disable-userns`.
_NAMESPACES = (
    "--unshare-all --unshare-user --disable-userns --uid 65534 --gid 65534 --cap-drop ALL "
    "--hostname sandbox --clearenv --new-session --die-with-parent --as-pid-1"
)
SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
CERTIFICATES = ("/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust")
# Libraries and threads' stacks take address space that is never memory.
_SPARE_ADDRESS_SPACE = 512 * MIB
_OPEN_FILES = 1024


def arguments(job: Job, extra_mounts: list[str]) -> list[str]:
    words = [*_NAMESPACES.split(), *(["--share-net"] if job.host_network else [])]
    words += _read_only(SYSTEM + (CERTIFICATES if job.proxy else ()))
    words += ["--proc", "/proc", "--dev", "/dev"]
    words += ["--size", str(job.resources.disk_mib * MIB), "--tmpfs", SCRATCH]
    words += ["--dir", f"{SCRATCH}/{OUT}", "--chdir", SCRATCH]
    paths = dict.fromkeys(job.filesystem.read, "--ro-bind-try")
    paths |= dict.fromkeys(job.filesystem.write, "--bind-try")
    for path in sorted(paths):  # A folder before what is in it.
        words += [paths[path], path, path]
    if not any(Path(path).is_relative_to("/tmp") for path in paths):
        words += ["--symlink", SCRATCH, "/tmp"]
    # Each would otherwise be a folder of unlimited size.
    return [*words, *extra_mounts, "--remount-ro", "/dev", "--remount-ro", "/"]


def environment(job: Job) -> dict[str, str]:
    variables = {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "HOME": SCRATCH,
        "TMPDIR": SCRATCH,
        "LANG": "C.UTF-8",
        # glibc reserves 64 MiB of address space for each.
        "MALLOC_ARENA_MAX": "2",
    }
    if job.proxy:
        names = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
        variables |= dict.fromkeys(names, f"http://127.0.0.1:{PROXY_PORT}")
        variables["PROXY_SOCKET"] = PROXY_SOCKET
    return variables | dict(job.environment)


def rlimits(caps: Resources) -> list[tuple[int, int, int]]:
    """Kind, soft and hard. They are set inside, where processes count for this sandbox alone."""
    wanted = {
        resource.RLIMIT_AS: caps.memory_mib * MIB + _SPARE_ADDRESS_SPACE,
        resource.RLIMIT_FSIZE: caps.disk_mib * MIB,
        resource.RLIMIT_NPROC: caps.processes + SPARE_PROCESSES,
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    limits = [(kind, attainable(kind, cap), attainable(kind, cap)) for kind, cap in wanted.items()]
    cpu = resource.RLIMIT_CPU
    # The soft limit sends a signal that names the cause, and the hard one kills.
    return [
        *limits,
        (cpu, attainable(cpu, caps.cpu_seconds), attainable(cpu, caps.cpu_seconds + 1)),
    ]


def attainable(kind: int, cap: int) -> int:
    inherited = resource.getrlimit(kind)[1]
    return cap if inherited == resource.RLIM_INFINITY else min(cap, inherited)


@cache
def _read_only(paths: tuple[str, ...]) -> list[str]:
    words = []
    for path in map(Path, paths):
        if path.is_symlink() and path.parent == Path("/"):
            words += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            words += ["--ro-bind", str(path), str(path)]
    return words
