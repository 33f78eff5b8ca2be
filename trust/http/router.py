"""Sends a request to a plain route if one matches, and to Django otherwise."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress

from trust.errors import Refused, Unavailable
from trust.http.budget import Budget
from trust.http.inbound import Disconnected, Message, Receive, Request, Response, Route, Send

App = Callable[[Message, Receive, Send], Awaitable[None]]
# Something that runs as long as the web process does, such as the pool of ingest processes.
Service = Callable[[], AbstractAsyncContextManager[object]]

# Below the size at which Django would spool a body to disk.
FALLBACK_BODY_BYTES = 1024 * 1024

logger = logging.getLogger(__name__)


class Router:
    def __init__(self, routes: Sequence[Route], services: Sequence[Service], fallback: App) -> None:
        self._routes = routes
        self._services = services
        self._fallback = fallback
        self._fallback_bodies = Budget(
            total_bytes=32 * FALLBACK_BODY_BYTES,
            sender_bytes=8 * FALLBACK_BODY_BYTES,
            free_bytes=16 * 1024,
        )

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._run_services(receive, send)
        elif scope["type"] == "http":
            with suppress(Disconnected):
                await self._dispatch(Request(scope, receive), send)

    async def _dispatch(self, request: Request, send: Send) -> None:
        for route in self._routes:
            if route.method == request.scope["method"] and (
                match := route.pattern.fullmatch(request.scope["path"])
            ):
                request.params = match.groupdict()
                return await (await _answer(route, request)).send(send)
        # Nobody is authenticated yet, so the address stands for the sender.
        address = (request.scope.get("client") or [""])[0]
        with self._fallback_bodies.metered(request, address) as metered:
            try:
                body = await metered.body(FALLBACK_BODY_BYTES)
            except Refused as error:
                return await Response.refusal(error).send(send)
            # DRF takes a body without a length, as a chunked one is, for an empty one.
            headers = [pair for pair in request.scope["headers"] if pair[0] != b"content-length"]
            request.scope["headers"] = [*headers, (b"content-length", b"%d" % len(body))]
            return await self._fallback(request.scope, _replay(body, request.receive), send)

    async def _run_services(self, receive: Receive, send: Send) -> None:
        await receive()
        async with AsyncExitStack() as running:
            for service in self._services:
                await running.enter_async_context(service())
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})


async def _answer(route: Route, request: Request) -> Response:
    try:
        return await route.handler(request)
    except Refused as error:
        return route.refuse(request, error)
    except Disconnected:
        raise
    except Exception:
        # Senders discard their batch on a 500, and keep it on a 503.
        logger.exception("%s %s failed", route.method, route.path)
        return route.refuse(request, Unavailable("The server could not do this now; try again."))


def _replay(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
