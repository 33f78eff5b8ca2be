"""The control plane of one web process."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from django.db import connections

from fleet.delivery.pushing import Target, claim_targets, push
from fleet.delivery.stopping import on_stop_signal
from fleet.delivery.watcher import Watcher
from fleet.opa.queries import are_held
from fleet.opa.statuses import StatusReport, record_statuses
from fleet.runners.reports import Report, record_reports
from fleet.runners.tokens import runner_tokens
from fleet.states.models import Fleet
from trust.errors import Refused, Unavailable
from trust.http.grouping import Grouped
from trust.http.lanes import Lane
from trust.http.outbound import Door, open_door
from trust.tokens.models import Token

logger = logging.getLogger(__name__)


class ControlPlane:
    def __init__(self, door: Door) -> None:
        self._door = door
        self._tasks: set[asyncio.Task[None]] = set()
        # Reads have their own lane, so that a poll is answered while writers queue for a lock.
        self._reads = Lane("control-reads")
        self._writes = Lane("control-reports")
        self.enrolments = Lane("control-enrolments")
        self.stopping = asyncio.Event()
        self.tokens: Grouped[str, Token] = Grouped(self._reads, runner_tokens)
        self.reports: Grouped[Report, int] = Grouped(self._writes, record_reports)
        self.opa_statuses: Grouped[StatusReport, None] = Grouped(self._writes, record_statuses)
        self.opa_held: Grouped[None, bool] = Grouped(self._reads, are_held)
        self.watcher = Watcher(self._reads, lambda fleet: self._start(self._push_all(fleet)))
        for work in (self.tokens, self.reports, self.opa_statuses, self.opa_held, self.watcher):
            self._start(work.run())

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for lane in (self._reads, self._writes, self.enrolments):
            await lane.run(connections.close_all)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _push_all(self, fleet: Fleet) -> None:
        if fleet.pushed_revision < fleet.revision:
            signed = fleet.signed.encode()
            with suppress(Unavailable):
                for target in await self._writes.run(claim_targets, fleet):
                    self._start(self._push(target, signed))

    async def _push(self, target: Target, signed: bytes) -> None:
        if report := await push(self._door, target, signed):
            try:
                await self.reports.submit(report)
            except Refused as error:
                logger.info("The reply of runner %s was not counted: %s", target.runner, error)


_running: dict[asyncio.AbstractEventLoop, ControlPlane] = {}


def control_plane() -> ControlPlane:
    if plane := _running.get(asyncio.get_running_loop()):
        return plane
    raise Unavailable("The server is starting or stopping; try again.")


@asynccontextmanager
async def run_control_plane() -> AsyncIterator[None]:
    loop = asyncio.get_running_loop()
    async with open_door() as door:
        plane = _running[loop] = ControlPlane(door)
        try:
            with on_stop_signal(lambda: loop.call_soon_threadsafe(plane.stopping.set)):
                yield
        finally:
            await _running.pop(loop).close()
