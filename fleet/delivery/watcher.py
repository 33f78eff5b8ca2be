"""The one reader of fleets' states in a web process. It wakes the polls that wait there."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from fleet.states.issuing import state_issued
from fleet.states.models import Fleet
from trust.errors import Unavailable
from trust.http.lanes import Lane

# How soon a change made by another process is noticed.
LOOK_SECONDS = 0.2

logger = logging.getLogger(__name__)


class Watcher:
    def __init__(self, lane: Lane, on_change: Callable[[Fleet], None]) -> None:
        self._lane = lane
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self._woken = asyncio.Event()
        self._fleets: dict[str, Fleet] = {}
        self._changed: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    async def state_after(self, name: str, revision: int) -> bytes:
        """Wait until the fleet has a state with a higher revision."""
        while (fleet := self._fleets.get(name)) is None or fleet.revision <= revision:
            await self._changed[name].wait()
        return fleet.signed.encode()

    async def run(self) -> None:
        state_issued.connect(self._wake)
        try:
            while True:
                self._woken.clear()
                await self._look()
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_SECONDS):
                        await self._woken.wait()
        finally:
            state_issued.disconnect(self._wake)

    def _wake(self, **_: object) -> None:
        self._loop.call_soon_threadsafe(self._woken.set)

    async def _look(self) -> None:
        try:
            changed = await self._lane.run(_read_changed, [f.hash for f in self._fleets.values()])
        except Exception as error:
            if not isinstance(error, Unavailable):
                logger.exception("The fleets' states cannot be read")
            await asyncio.sleep(1)
            return
        for fleet in changed:
            self._fleets[fleet.name] = fleet
            self._on_change(fleet)
            if waiting := self._changed.pop(fleet.name, None):
                waiting.set()


def _read_changed(known_hashes: list[str]) -> list[Fleet]:
    return list(Fleet.objects.exclude(hash__in=known_hashes))
