"""The process in which one WebAssembly module runs. It writes how that ended, as JSON."""

import ctypes
import json
import math
import os
import resource
import signal
import sys
import time
from pathlib import Path
from typing import Any

import wasmtime

# Most instructions burn one unit.
FUEL_PER_SECOND = 10**9
PAGE_BYTES = 64 * 1024
PR_SET_PDEATHSIG = 1
# Each can be a file that was deleted, which no walk of the scratch folder finds.
OPEN_FILES = 32


def run(orders: dict[str, Any]) -> dict[str, object]:
    config = wasmtime.Config()
    config.consume_fuel = True
    engine = wasmtime.Engine(config)
    path = Path(orders["command"][0])
    try:
        module = wasmtime.Module.from_file(engine, path)
    except (OSError, wasmtime.WasmtimeError) as error:
        return {"unavailable": f"Check the module {path}: {str(error)[:300]}"}
    store = wasmtime.Store(engine)
    store.set_fuel(orders["cpu_seconds"] * FUEL_PER_SECOND)
    store.set_limits(orders["memory_bytes"], table_elements=100_000, tables=4, memories=1)
    store.set_wasi(_world(orders, path.name))
    linker = wasmtime.Linker(engine)
    linker.define_wasi()
    _confine(orders)
    memory = None
    try:
        exports = linker.instantiate(store, module).exports(store)
        start, memory = exports.get("_start"), exports.get("memory")
        if not isinstance(start, wasmtime.Func):
            return {"unavailable": f"Build {path} as a WASI command: it exports no _start."}
        start(store)
        return {"exit_code": 0}
    except wasmtime.ExitTrap as ending:
        code, complaint = ending.code, ""
    except (wasmtime.Trap, wasmtime.WasmtimeError) as error:
        code, complaint = 128 + signal.SIGABRT, str(error)
    if not store.get_fuel():
        return {"stopped": "cpu_limit"}
    # A refusal to grow is no trap, so it shows only as a failure with the memory full.
    held = memory.data_len(store) if isinstance(memory, wasmtime.Memory) else 0
    if (code and held + PAGE_BYTES > orders["memory_bytes"]) or "memory limits" in complaint:
        return {"stopped": "memory_limit"}
    print(complaint, end="", file=sys.stderr, flush=True)
    return {"exit_code": code}


def _world(orders: dict[str, Any], name: str) -> wasmtime.WasiConfig:
    world = wasmtime.WasiConfig()
    world.argv = [name, *orders["command"][1:]]
    world.env = list(orders["environment"].items())
    world.inherit_stdin()
    world.inherit_stdout()
    world.inherit_stderr()
    world.preopen_dir(f"{orders['folder']}/scratch", "/scratch")
    world.preopen_dir(f"{orders['folder']}/inputs", "/inputs", fs_mutable=False)
    return world


def _confine(orders: dict[str, Any]) -> None:
    caps = {
        resource.RLIMIT_FSIZE: orders["disk_bytes"],
        resource.RLIMIT_NOFILE: OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    for kind, cap in caps.items():
        resource.setrlimit(kind, (cap, cap))
    # Calls to the host burn no fuel.
    seconds = math.ceil(time.process_time()) + orders["cpu_seconds"]
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
    if account := orders["account"]:
        os.setgroups([])
        os.setgid(account[1])
        os.setuid(account[0])
    # Last, as a change of user clears it.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, *map(ctypes.c_ulong, (signal.SIGKILL, 0, 0, 0)))
    if os.getppid() != orders["runner"]:
        sys.exit(1)


if __name__ == "__main__":
    with open(int(sys.argv[1])) as file:
        os.write(int(sys.argv[2]), json.dumps(run(json.load(file))).encode())
