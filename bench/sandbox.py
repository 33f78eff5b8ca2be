"""What a call costs, against bare bubblewrap running the same program.

    python -m bench.sandbox [ROUNDS]

A call is all of `Runner.call`: policy, the shim, seccomp, limits, redaction and its events. Bare
bubblewrap has the same namespaces and mounts, and nothing else. The two take turns.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from statistics import median

from sandwatch.runner.authority import LocalAuthority
from sandwatch.runner.messages import Request
from sandwatch.runner.runner import Runner
from sandwatch.runner.sandbox import layout
from sandwatch.runner.sandbox.interface import Job
from sandwatch.runner.sandbox.remedies import find_bubblewrap
from sandwatch.runner.settings import Settings
from sandwatch.runner.tools.definition import Tool

_CASES: dict[str, tuple[str, dict[str, str]]] = {
    "python: print(1)": ("python", {"code": "print(1)"}),
    "python: import json, csv": ("python", {"code": "import json, csv; print(json.dumps([1]))"}),
    "shell: curl --version": ("shell", {"command": "curl --version"}),
    "/bin/true": ("true", {}),
}


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 100
    tools = {"true": Tool(command=("/bin/true",))}
    settings = Settings(shell=True, tools=tools, calls_per_session=10**9)
    with tempfile.TemporaryFile(buffering=0) as log:
        runner = Runner(settings, lambda *_: LocalAuthority(None, log.write))
        print(f"{'median ms':26} {'bare':>6} {'call':>6} {'ratio':>6} {'of CPU':>7}")
        for label, (name, arguments) in _CASES.items():
            call = partial(_call, runner, Request(tool=name, arguments=arguments, session="bench"))
            bare = partial(_bare, *settings.all_tools()[name].filled(arguments))
            call()
            samples = [(*_timed(bare), *_timed(call)) for _ in range(rounds)]
            bare_wall, bare_cpu, wall, cpu = map(median, zip(*samples, strict=True))
            ratios = f"{wall / bare_wall:6.2f} {cpu / bare_cpu:7.2f}"
            print(f"{label:26} {bare_wall * 1000:6.1f} {wall * 1000:6.1f} {ratios}")


def _call(runner: Runner, request: Request) -> None:
    result = runner.call(request)
    if result.exit_code != 0:
        sys.exit(f"The call failed: {result.remedy or result.reason or result.stderr}")


def _bare(command: list[str], values: dict[str, object]) -> None:
    words = [find_bubblewrap(), *layout.arguments(Job(command=command), []), *command]
    subprocess.run(words, input=json.dumps(values).encode(), capture_output=True, check=True)


def _timed(work: Callable[[], None]) -> tuple[float, float]:
    started, cpu = time.perf_counter(), _cpu()
    work()
    return time.perf_counter() - started, _cpu() - cpu


def _cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


if __name__ == "__main__":
    main()
