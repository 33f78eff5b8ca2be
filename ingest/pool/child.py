"""A web process's handle on one ingest process."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from django.conf import settings

from ingest.pool import frames, worker

# The settings that a child works with, by the start of their names.
_INHERITED = ("DATA_DIR", "EVENT_STORE_", "KEYS_DIR", "LOGGING", "REDACT")
_EXIT_SECONDS = 1

# What talking to a child raises when it has died or hung.
LOST = (EOFError, OSError, RuntimeError)


class Child:
    def __init__(self, process: Process) -> None:
        self.process = process

    async def ask(self, message: object) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        async with asyncio.timeout(worker.GROUP_SECONDS):
            self.process.stdin.write(frames.pack(message))
            await self.process.stdin.drain()
            return await frames.receive(self.process.stdout)


@asynccontextmanager
async def running_child() -> AsyncIterator[Child]:
    """Its only tie is its pipes, so it ends by itself however the web process does."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "ingest.pool"),
        stdin=PIPE,
        stdout=PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    try:
        child = Child(process)
        await child.ask(
            {n: getattr(settings, n) for n in dir(settings) if n.startswith(_INHERITED)}
        )
        yield child
    finally:
        assert process.stdin
        process.stdin.close()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _EXIT_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        await process.wait()
