"""One call's HTTP proxy. It takes CONNECT and plain requests, and reports each connection."""

import re
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache

import h11

from sandwatch.policy.decision import DESTINATION_NOT_ALLOWED, REFUSAL_MESSAGE
from sandwatch.policy.hosts import Destination, parse_destination
from sandwatch.runner.network.gate import Denied, Gate, Objection
from sandwatch.runner.network.links import CHUNK, Allowance, Link
from sandwatch.runner.network.mediator import Mask, Mediator
from sandwatch.runner.network.relaying import forward, next_event, passed_on, tunnel
from sandwatch.runner.settings import ProxyLimits

RATE_LIMITED = "rate_limited"
_CLOSING_SECONDS = 1
_PLAIN_URL = re.compile(rb"http://[^/?#@]+([/?][^#]*)?", re.I)


class Proxy:
    def __init__(
        self,
        gate: Gate,
        objection: Objection,
        mediator: Mediator,
        limits: ProxyLimits,
        begin_record: Callable[[], Callable[..., None]],
    ) -> None:
        self._gate, self._objection, self._mediator = gate, objection, mediator
        self._limits, self._begin_record = limits, begin_record
        self._requests = Allowance(limits.requests_per_minute, 60)
        self._pace = Allowance(limits.kib_per_second * 1024, 1)
        self._links: dict[Link, threading.Thread] = {}
        self._turned_away = 0

    def take(self, inner: socket.socket) -> None:
        link = Link(inner, self._objection, self._pace)
        if len(self._links) >= self._limits.connections or not self._requests.take():
            self._turned_away += 1
            inner.setblocking(False)
            with suppress(OSError):  # Closing on an unread request would lose the answer.
                inner.recv(CHUNK)
            _answer(link, 429, "Too many connections.")
            link.close()
            return
        self._links[link] = thread = threading.Thread(target=self._serve, args=[link], daemon=True)
        try:
            thread.start()
        except RuntimeError:  # The runner is out of threads.
            del self._links[link]
            link.close()

    def links(self) -> list[Link]:
        return [link for link in list(self._links) if link.destination]

    def close(self) -> None:
        links, deadline = self._links.copy(), time.monotonic() + _CLOSING_SECONDS
        for link in links:
            link.cut()
        for thread in links.values():  # One that is still dialling gives up by itself.
            thread.join(max(deadline - time.monotonic(), 0))
        if self._turned_away:  # As one event, or a loop could fill the spool.
            self._begin_record()(decision="deny", reason=RATE_LIMITED, count=self._turned_away)

    def _serve(self, link: Link) -> None:
        http, notes = h11.Connection(h11.SERVER), dict[str, object]()
        record = self._begin_record()
        try:
            request = next_event(http, lambda: link.inner.recv(CHUNK))
            if isinstance(request, h11.Request):
                notes["method"] = request.method.decode()[:20]
                self._carry(link, http, request, notes)
        except Denied as denial:
            notes |= {"decision": "deny", "reason": denial.reason or None}
            _answer(link, 403, REFUSAL_MESSAGE)
        except (OSError, h11.ProtocolError) as error:
            notes["error"] = type(error).__name__
            if http.our_state is h11.SEND_RESPONSE or not link.opened:
                _answer(link, 502 if link.destination else 400, "The request did not get through.")
        finally:
            link.close()
            if link.destination or "decision" in notes:
                sizes = {"bytes_out": link.bytes_out, "bytes_in": link.bytes_in}
                record(**{"decision": "allow", "reason": link.cut_by, **sizes, **notes})
            del self._links[link]

    def _carry(
        self, link: Link, http: h11.Connection, request: h11.Request, notes: dict[str, object]
    ) -> None:
        is_tunnel, plain = request.method == b"CONNECT", _PLAIN_URL.fullmatch(request.target)
        target = request.target.decode(errors="replace")
        link.destination = destination = parse_destination(target) if is_tunnel or plain else None
        notes["destination"] = str(destination) if destination else target
        if destination is None:
            raise Denied(DESTINATION_NOT_ALLOWED)
        headers, credential = self._mediator.swap(destination, request.headers.raw_items())
        with ExitStack() as closing:
            outer = closing.enter_context(self._gate.connect(destination, self._objection))
            link.attach(outer)
            notes["address"] = outer.getpeername()[0]
            outer.settimeout(None)
            if is_tunnel:
                link.inner.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
                tunnel(link, outer, http.trailing_data[0])
                return
            assert plain
            if secure := bool(credential and credential.secure):
                wrapped = _tls().wrap_socket(outer, server_hostname=destination.host)
                outer = closing.enter_context(wrapped)
            notes["mediated"] = bool(credential) or None
            onward = h11.Request(
                method=request.method,
                target=b"/" + (plain[1] or b"").removeprefix(b"/"),
                # The sandbox's own could name another site at the same address.
                headers=[(b"Host", _host(destination, secure)), *passed_on(headers)],
            )
            forward(link, outer, http, onward, Mask(credential.secret) if credential else None)


def _host(destination: Destination, secure: bool) -> bytes:
    return str(destination).removesuffix(":443" if secure else ":80").encode()


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _answer(link: Link, status: int, text: str) -> None:
    head = f"HTTP/1.1 {status} Not passed on\r\nConnection: close\r\nContent-Length: {len(text)}"
    with suppress(OSError):
        link.inner.sendall(f"{head}\r\n\r\n{text}".encode())
