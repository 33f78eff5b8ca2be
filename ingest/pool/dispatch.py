"""Hands uploads to the ingest processes. What arrives during one commit goes into the next."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ingest import metrics
from ingest.pipeline import Upload
from ingest.pool.child import LOST, Child, running_child
from ingest.receipts import Report
from trust.errors import Busy, Refused, Unavailable

# About one commit's worth. Its events share rollup rows, so a larger commit costs less for each.
GROUP_BYTES = 2 * 1024 * 1024
GROUP_UPLOADS = 256
# Senders give up after 10 to 60 seconds. Work that nobody waits for would only add to a flood.
QUEUE_SECONDS = 20
_RESTART_SECONDS = 0.5

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class _Job:
    upload: Upload
    answer: asyncio.Future[Report | Refused]


class Pool:
    def __init__(self) -> None:
        self.children: set[Child] = set()
        self._queue: deque[_Job] = deque()
        self._stirred = asyncio.Event()

    @classmethod
    @asynccontextmanager
    async def running(cls, size: int) -> AsyncIterator["Pool"]:
        pool = cls()
        keepers = [asyncio.create_task(pool._keep_child()) for _ in range(max(size, 1))]
        try:
            yield pool
        finally:
            for keeper in keepers:
                keeper.cancel()
            await asyncio.wait(keepers)

    async def submit(self, upload: Upload) -> Report:
        job = _Job(upload, asyncio.get_running_loop().create_future())
        self._queue.append(job)
        self._stirred.set()
        await asyncio.wait([job.answer], timeout=QUEUE_SECONDS)
        if not job.answer.done() and job in self._queue:
            self._queue.remove(job)
            if self.children:
                raise Busy("The server has more events than it can take now; try again.")
            raise Unavailable("No ingest process is running; try again.")
        result = await asyncio.shield(job.answer)
        if isinstance(result, Refused):
            raise result
        return result

    async def _keep_child(self) -> None:
        while True:
            try:
                async with running_child() as child:
                    await self._feed(child)
            except LOST as error:
                logger.warning("An ingest process is being replaced: %s", type(error).__name__)
                metrics.RESTARTS.inc()
            await asyncio.sleep(_RESTART_SECONDS)

    async def _feed(self, child: Child) -> None:
        ended = asyncio.create_task(child.process.wait())
        ended.add_done_callback(lambda _: self._stirred.set())
        self.children.add(child)
        try:
            while not ended.done():
                if self._queue:
                    await _run_group(child, self._next_group())
                else:
                    self._stirred.clear()
                    await self._stirred.wait()
            raise ChildProcessError
        finally:
            self.children.remove(child)
            ended.cancel()

    def _next_group(self) -> list[_Job]:
        group = [self._queue.popleft()]
        size = len(group[0].upload.body)
        while self._queue and len(group) < GROUP_UPLOADS:
            size += len(self._queue[0].upload.body)
            if size > GROUP_BYTES:
                break
            group.append(self._queue.popleft())
        return group


async def _run_group(child: Child, group: list[_Job]) -> None:
    results = [Unavailable("An ingest process stopped; send these events again.") for _ in group]
    try:
        results = await child.ask([job.upload for job in group])
    finally:
        for job, result in zip(group, results, strict=True):
            job.answer.set_result(result)
