"""The `wasm` tier: a WASI module on wasmtime, which sees its scratch folder and nothing else.

Each job has a process of its own, since only a kill ends a module that sleeps.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path

from sandwatch.policy.bundle import Resources
from sandwatch.runner.sandbox import interface
from sandwatch.runner.sandbox.accounts import account_to_become
from sandwatch.runner.sandbox.interface import MIB, OUT, Brake, Job, Outcome, Unavailable
from sandwatch.runner.sandbox.outputs import read_outputs
from sandwatch.runner.sandbox.watching import Watch, sealed


class Wasmtime:
    def __init__(self, user: str = "nobody") -> None:
        self._user = user

    def check(self) -> None:
        if not find_spec("wasmtime"):
            raise Unavailable("Install wasmtime beside the runner: pip install wasmtime.")
        account_to_become(self._user)

    def run(self, job: Job, brake: Brake) -> Outcome:
        self.check()
        with ExitStack() as closing:
            folder = Path(tempfile.mkdtemp(prefix="sandwatch-"))
            closing.callback(_remove, folder)
            scratch = folder / "scratch"
            verdict, theirs = os.pipe()
            closing.callback(os.close, verdict)
            try:
                process = closing.enter_context(self._start(job, folder, theirs, closing))
            except OSError as error:
                raise Unavailable(f"wasmtime could not be started: {error}.") from None
            finally:
                os.close(theirs)
            closing.callback(process.kill)
            watch, caps = Watch(job, brake, process), job.resources
            ended = watch.until(verdict, caps.wall_seconds, lambda: _excess(caps, scratch))
            if ended:
                said = json.loads(os.read(verdict, 4096) or "{}")
                if "unavailable" in said:
                    raise Unavailable(said["unavailable"])
                watch.outcome.exit_code = said.get("exit_code")
                brake.pull(said.get("stopped") or _excess(caps, scratch))
                if not said and process.wait() == -signal.SIGXCPU:
                    brake.pull(interface.CPU_LIMIT)
                elif not said:
                    watch.outcome.exit_code = 128 + abs(process.wait())
            process.kill()
            process.wait()
            descriptor = os.open(scratch, os.O_RDONLY)
            closing.callback(os.close, descriptor)
            watch.outcome.files = read_outputs(descriptor, job.max_file_bytes)
            return watch.finish()

    def _start(
        self, job: Job, folder: Path, verdict: int, closing: ExitStack
    ) -> subprocess.Popen[bytes]:
        account = account_to_become(self._user)
        (folder / "scratch" / OUT).mkdir(parents=True)
        (folder / "inputs").mkdir()
        for name, data in job.inputs.items():
            (folder / "inputs" / name).write_bytes(data)
        for path in folder.rglob("*") if account else ():
            assert account
            os.chown(path, *account)
        orders = {
            "runner": os.getpid(),
            "account": account,
            "folder": str(folder),
            "command": list(job.command),
            "environment": dict(job.environment),
            "cpu_seconds": job.resources.cpu_seconds,
            "memory_bytes": job.resources.memory_mib * MIB,
            "disk_bytes": job.resources.disk_mib * MIB,
        }
        passed = [sealed(json.dumps(orders).encode(), closing), verdict]
        return subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("wasm_host.py"), *map(str, passed)],
            stdin=sealed(job.stdin, closing),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=passed,
            env={},
            cwd="/",
            start_new_session=True,
        )


def _remove(folder: Path) -> None:
    """A module can nest folders deeper than shutil.rmtree can follow."""
    subprocess.run(["/bin/rm", "-rf", folder], check=False)


def _excess(caps: Resources, scratch: Path) -> str:
    files, size, folders = -1, 0, [str(scratch)]  # OUT is not the module's doing.
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    if (files := files + 1) > caps.files:
                        return interface.FILE_LIMIT
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    else:
                        with suppress(FileNotFoundError):
                            size += entry.stat(follow_symlinks=False).st_size
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # Too deep to be measured.
            return interface.FILE_LIMIT
    return interface.DISK_LIMIT if size >= caps.disk_mib * MIB else ""
