"""Database work for plain ASGI handlers.

Each kind of traffic has threads of its own, so that a flood of events never queues ahead of a
toggle.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import connection

from trust.actors import Actor, Right
from trust.http.inbound import Request
from trust.outages import OUTAGES, refusal_for
from trust.tokens.queries import authenticate

Params = ParamSpec("Params")
Result = TypeVar("Result")


class Lane:
    def __init__(self, name: str, threads: int = 1) -> None:
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix=name)

    async def run(
        self, work: Callable[Params, Result], /, *args: Params.args, **kwargs: Params.kwargs
    ) -> Result:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, _guarded, partial(work, *args, **kwargs))

    async def authorise(self, request: Request, right: Right) -> Actor:
        actor = await self.run(authenticate, request.headers.get("authorization", ""))
        actor.require(right)
        return actor


def _guarded(work: Callable[[], Result]) -> Result:
    try:
        return work()
    except OUTAGES as error:
        connection.close()  # The thread's next piece of work connects anew.
        raise refusal_for(error) from error
