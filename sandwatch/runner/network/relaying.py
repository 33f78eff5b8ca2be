"""Carries a tunnel, or one plain HTTP request, between a sandbox and its destination."""

import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

import h11

from sandwatch.runner.network.links import CHUNK, Link
from sandwatch.runner.network.mediator import Header, Mask

# For one hop only. h11 frames each body anew, by the two headers that are left for that.
_NOT_PASSED_ON = frozenset(
    b"connection proxy-connection proxy-authorization keep-alive te trailer upgrade expect "
    b"host".split()
)
_CLOSE = (b"Connection", b"close")


def next_event(http: h11.Connection, receive: Callable[[], bytes]) -> object:
    while (event := http.next_event()) is h11.NEED_DATA:
        http.receive_data(receive())
    return event


def tunnel(link: Link, outer: socket.socket, early: bytes) -> None:
    def upload() -> None:
        try:
            data = early or link.inner.recv(CHUNK)
            while data:
                link.send(outer, data)
                data = link.inner.recv(CHUNK)
            outer.shutdown(socket.SHUT_WR)
        except OSError:
            link.cut()

    uploading = threading.Thread(target=upload, daemon=True)
    uploading.start()
    with suppress(OSError):
        while data := link.receive(outer):
            link.inner.sendall(data)
    link.cut()
    uploading.join()


def passed_on(headers: Iterable[Header]) -> list[Header]:
    """Two ways of framing one body could be read as two requests, so only one is kept."""
    listed = list(headers)
    chunked = any(name.lower() == b"transfer-encoding" for name, _ in listed)
    dropped = _NOT_PASSED_ON | ({b"content-length"} if chunked else set())
    return [*((name, value) for name, value in listed if name.lower() not in dropped), _CLOSE]


def forward(
    link: Link,
    outer: socket.socket,
    inside: h11.Connection,
    request: h11.Request,
    mask: Mask | None,
) -> None:
    outside = h11.Connection(h11.CLIENT)

    def tell(event: h11.Event) -> None:
        link.inner.sendall(inside.send(event) or b"")

    link.send(outer, outside.send(request) or b"")
    if inside.they_are_waiting_for_100_continue:
        tell(h11.InformationalResponse(status_code=100, headers=[]))
    while isinstance(part := next_event(inside, lambda: link.inner.recv(CHUNK)), h11.Data):
        link.send(outer, outside.send(part) or b"")
    if ending := outside.send(h11.EndOfMessage()):
        link.send(outer, ending)

    while not isinstance(
        event := next_event(outside, lambda: link.receive(outer)), h11.EndOfMessage
    ):
        if isinstance(event, h11.Response):
            tell(_reply(event, mask))
        elif isinstance(event, h11.Data):
            tell(h11.Data(data=mask.feed(bytes(event.data)) if mask else event.data))
        elif not isinstance(event, h11.InformationalResponse):
            raise ConnectionResetError
    if mask and (rest := mask.rest()):
        tell(h11.Data(data=rest))
    tell(h11.EndOfMessage())


def _reply(response: h11.Response, mask: Mask | None) -> h11.Response:
    headers = passed_on(response.headers.raw_items())
    if mask:
        encodings = {
            value.lower() for name, value in response.headers if name == b"content-encoding"
        }
        if encodings - {b"identity"}:
            raise h11.RemoteProtocolError("a packed reply could hide the secret")
        headers = [(mask.whole(name), mask.whole(value)) for name, value in headers]
    reason = mask.whole(response.reason) if mask else response.reason
    return h11.Response(status_code=response.status_code, reason=reason, headers=headers)
