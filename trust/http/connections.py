"""Limits on a connection, which hold before any route is chosen.

uvicorn by itself waits for ever for a request's headers, and keeps however many it is sent.
"""

import asyncio
from http import HTTPStatus

import msgspec
from django.conf import settings
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

HEAD_SECONDS = 10
MAX_HEAD_BYTES = 32 * 1024
MAX_HEADERS = 100
MAX_PIPELINED = 16
# Of connections that owe a request's headers. One more closes the oldest.
MAX_WAITING = 2048

_TOO_LARGE = (431, f"A request has at most {MAX_HEADERS} headers and {MAX_HEAD_BYTES:,} bytes.")

# Oldest first, each with the timer that ends its wait.
_waiting: dict["LimitedProtocol", asyncio.TimerHandle] = {}


class LimitedProtocol(HttpToolsProtocol):
    # Bytes received since the parser last handed over a head or a piece of a body.
    _unparsed = 0
    _is_between_requests = False
    _unanswered: tuple[RequestResponseCycle, ...] = ()
    _unread_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_waiting()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        if self._unread_timer:
            self._unread_timer.cancel()
        # uvicorn tells only the last of a pipeline, and the others would write to a closed socket.
        for cycle in self._unanswered:
            if not cycle.response_complete:
                cycle.disconnected = True
                cycle.message_event.set()
        super().connection_lost(exc)
        self.headers, self.url = [], b""

    def data_received(self, data: bytes) -> None:
        self._unparsed += len(data)
        self._is_between_requests = False
        super().data_received(data)
        if self._unparsed > MAX_HEAD_BYTES or len(self.headers or ()) > MAX_HEADERS:
            self._refuse(*_TOO_LARGE)
        elif self._is_between_requests:
            self._stop_waiting()
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )
        elif not self._is_answering():
            # It is sending a head, or the rest of a body that was refused.
            self._start_waiting()

    def on_message_begin(self) -> None:
        self._is_between_requests = False
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        size = len(self.url) + sum(len(name) + len(value) for name, value in self.headers)
        if size > MAX_HEAD_BYTES or len(self.headers) > MAX_HEADERS:
            self._refuse(*_TOO_LARGE)
        elif len(self.pipeline) >= MAX_PIPELINED:
            self.transport.close()
        if self.transport.is_closing():
            raise ConnectionAbortedError  # Stops the parser.
        self._unparsed = 0
        self._stop_waiting()
        super().on_headers_complete()
        self._unanswered = (*(c for c in self._unanswered if not c.response_complete), self.cycle)

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._is_between_requests = not self._is_answering()
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(400, "The request is not valid HTTP.")

    def pause_writing(self) -> None:
        super().pause_writing()
        self._unread_timer = self.loop.call_later(settings.REQUEST_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        if self._unread_timer:
            self._unread_timer.cancel()
        super().resume_writing()

    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _start_waiting(self) -> None:
        if self not in _waiting:
            if len(_waiting) >= MAX_WAITING:
                next(iter(_waiting))._give_up()
            seconds = min(HEAD_SECONDS, settings.REQUEST_SECONDS)
            _waiting[self] = self.loop.call_later(seconds, self._give_up)

    def _stop_waiting(self) -> None:
        if timer := _waiting.pop(self, None):
            timer.cancel()

    def _give_up(self) -> None:
        self._stop_waiting()
        # A browser opens spare connections, and would take an answer for its next request's.
        if self._unparsed:
            self._refuse(408, "The request's headers took too long.")
        self.transport.close()

    def _refuse(self, status: int, sentence: str) -> None:
        if not (self.transport.is_closing() or self._is_answering()):
            body = msgspec.json.encode({"error": sentence})
            head = (
                f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nconnection: close\r\n"
                f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
            )
            self.transport.write(head.encode() + body)
        self.transport.close()
