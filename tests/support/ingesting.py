"""Ingest without its processes, which take a second each to start, for tests of other things."""

import asyncio
from contextlib import asynccontextmanager

from ingest.pool import dispatch, worker


class _Thread:
    """Runs the work of an ingest process, all of it real, on a thread of the test's own."""

    def __init__(self):
        self.process = self

    async def ask(self, uploads):
        return await asyncio.to_thread(worker.ingest_group, uploads)

    async def wait(self):
        await asyncio.Event().wait()


@asynccontextmanager
async def _running_thread():
    yield _Thread()


def ingest_on_threads(monkeypatch):
    monkeypatch.setattr(dispatch, "running_child", _running_thread)
