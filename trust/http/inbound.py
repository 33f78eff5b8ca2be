"""Plain ASGI routes, for what Django serves badly: large bodies and long waits.

A Django view pins a thread while it waits, and spools request bodies to disk unredacted.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
from django.conf import settings

from trust.errors import Invalid, Refused, TooLarge, TooSlow

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Shape = TypeVar("Shape")


class Disconnected(Exception):
    """The client left before its answer."""


@dataclass
class Request:
    scope: Message
    receive: Receive
    # The values of the route's `{name}` parts.
    params: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def headers(self) -> dict[str, str]:
        """By lower-case name."""
        return {name.decode("latin-1"): v.decode("latin-1") for name, v in self.scope["headers"]}

    @cached_property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.scope["query_string"].decode("latin-1")))

    async def body(self, limit: int) -> bytes:
        """Read the body, chunked or not, in memory only."""
        too_large = TooLarge(f"The request body is larger than {limit:,} bytes.")
        if int(self.headers.get("content-length", "0")) > limit:
            raise too_large
        body, seconds = bytearray(), settings.REQUEST_SECONDS
        try:
            async with asyncio.timeout(seconds):
                while True:
                    message = await self.receive()
                    if message["type"] == "http.disconnect":
                        raise Disconnected
                    body += message.get("body", b"")
                    if len(body) > limit:
                        raise too_large
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            raise TooSlow(f"The request body took more than {seconds} seconds.") from None
        finally:
            # A refusal's traceback would keep it until the garbage collector came by.
            body.clear()

    async def json(self, shape: type[Shape], limit: int) -> Shape:
        try:
            return msgspec.json.decode(await self.body(limit), type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Invalid(f"The request body is not what this route takes: {error}") from None


@dataclass
class Response:
    status: int
    body: bytes = b""
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, value: object, status: int = 200) -> "Response":
        return cls(status, msgspec.json.encode(value))

    @classmethod
    def refusal(cls, error: Refused) -> "Response":
        return cls(error.status, msgspec.json.encode({"error": str(error)}), headers=error.headers)

    async def send(self, send: Send) -> None:
        headers = {"X-Content-Type-Options": "nosniff", **self.headers}
        if self.status != 204:
            headers |= {"Content-Type": self.content_type, "Content-Length": str(len(self.body))}
        encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        await send({"type": "http.response.start", "status": self.status, "headers": encoded})
        await send({"type": "http.response.body", "body": self.body})


def refuse_in_json(request: Request, error: Refused) -> Response:
    return Response.refusal(error)


@dataclass(frozen=True)
class Route:
    """A handler, with what the OpenAPI document says of it. Its docstring is the description."""

    method: str
    path: str
    handler: Callable[[Request], Awaitable[Response]]
    tag: str
    # By media type: a type that msgspec can describe, or `bytes` for a foreign format.
    takes: Mapping[str, Any] = field(default_factory=dict)
    # By status: a type that msgspec can describe, or a sentence.
    answers: Mapping[int, Any] = field(default_factory=dict)
    # Query parameters and their descriptions.
    query: Mapping[str, str] = field(default_factory=dict)
    needs_token: bool = True
    refuse: Callable[[Request, Refused], Response] = refuse_in_json

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", self.path))
