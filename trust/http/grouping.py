"""Group commit: what arrives while one batch is at the database goes into the next."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from trust.errors import Refused
from trust.http.lanes import Lane

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_BATCH = 500


class Grouped(Generic[Item, Result]):
    """`work` returns one result for each item; a refusal among them is raised to its caller."""

    def __init__(
        self, lane: Lane, work: Callable[[Sequence[Item]], Sequence[Result | Refused]]
    ) -> None:
        self._lane = lane
        self._work = work
        self._queue: asyncio.Queue[tuple[Item, asyncio.Future[Result]]] = asyncio.Queue()

    async def submit(self, item: Item) -> Result:
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._queue.put_nowait((item, answer))
        return await answer

    async def run(self) -> None:
        while True:
            batch = [await self._queue.get()]
            while len(batch) < MAX_BATCH and not self._queue.empty():
                batch.append(self._queue.get_nowait())
            results: Sequence[Result | Exception]
            try:
                results = await self._lane.run(self._work, [item for item, _ in batch])
            except Exception as error:
                results = [error] * len(batch)
            for (_, answer), result in zip(batch, results, strict=True):
                if answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    answer.set_exception(result)
                else:
                    answer.set_result(result)
