"""HTTP to the console, on the standard library alone. Redirects are never followed."""

import http.client
import socket
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar
from urllib.parse import SplitResult

import msgspec

from sandwatch.control.messages import MAX_STATE_BYTES, MAX_WAIT_SECONDS

Shape = TypeVar("Shape")

CONNECT_SECONDS = 5
REPLY_SECONDS = MAX_WAIT_SECONDS + 10
MAX_RETRY_AFTER_SECONDS = 300


class CallFailed(Exception):
    def __init__(self, cause: str, *, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.status = status
        self.retry_after = retry_after


class _Error(msgspec.Struct):
    error: str


class Connection:
    """For one thread, though any may interrupt it."""

    def __init__(self, url: SplitResult, token: str) -> None:
        self._url = url
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "User-Agent": "Sandwatch client",
        }
        self._http: http.client.HTTPConnection | None = None
        self._interrupted = False

    def send(self, path: str, message: object) -> bytes:
        return self.post(path, msgspec.json.encode(message), {})

    def post(self, path: str, body: bytes, headers: Mapping[str, str]) -> bytes:
        """Return the body of a successful reply."""
        reused = self._http is not None
        try:
            response, reply = self._exchange(path, body, headers)
        except (OSError, ValueError, http.client.HTTPException) as error:
            self.close()
            if reused and not isinstance(error, TimeoutError):
                # The server may have closed it while idle. Every request is safe to repeat.
                return self.post(path, body, headers)
            raise CallFailed(f"{self._url.hostname} gave no reply ({error})") from None
        if response.status in (200, 204):
            return reply
        cause = f"the console answered {response.status}"
        with suppress(CallFailed):
            cause += f": {decoded(reply, _Error).error[:300]!r}"
        retry_after = _seconds(response.getheader("Retry-After", ""))
        raise CallFailed(cause, status=response.status, retry_after=retry_after)

    def interrupt(self) -> None:
        """Fail the call under way, and every later one."""
        self._interrupted = True
        if self._http and (sock := self._http.sock):
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        connection, self._http = self._http, None
        if connection:
            connection.close()

    def _exchange(
        self, path: str, body: bytes, headers: Mapping[str, str]
    ) -> tuple[http.client.HTTPResponse, bytes]:
        if self._http is None and not self._interrupted:
            self._http = self._connect()
        if self._http is None or self._interrupted:
            raise OSError("the client is closing")
        # A server that refuses a large body may stop reading it, and has answered all the same.
        with suppress(BrokenPipeError, ConnectionResetError):
            self._http.request("POST", self._url.path + path, body, {**self._headers, **headers})
        response = self._http.getresponse()
        reply = response.read(MAX_STATE_BYTES)
        if response.will_close or not response.isclosed():
            self.close()
        return response, reply

    def _connect(self) -> http.client.HTTPConnection:
        secure = self._url.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        port = self._url.port or kind.default_port
        connection = kind(str(self._url.hostname), port, timeout=CONNECT_SECONDS)
        connection.connect()
        connection.sock.settimeout(REPLY_SECONDS)
        return connection


def decoded(reply: bytes, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(reply, type=shape)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise CallFailed("the reply is not a Sandwatch console's") from None


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date."""
    try:
        if retry_after.isdecimal():
            seconds = float(retry_after)
        else:
            seconds = (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)
