"""Bounds the memory that request bodies hold, from their first byte until they are answered."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sandwatch.events import MAX_REQUEST_BYTES
from trust.errors import Busy
from trust.http.inbound import Message, Request

TOTAL_BYTES = 8 * MAX_REQUEST_BYTES
# Less than all, so that one sender's flood leaves room for the others.
SENDER_BYTES = 4 * MAX_REQUEST_BYTES
# Charged for the request itself, which bounds the number of small ones too.
_REQUEST_BYTES = 32 * 1024


class Budget:
    def __init__(self) -> None:
        self._total = 0
        self._by_sender: Counter[str] = Counter()

    @contextmanager
    def metered(self, request: Request, sender: str) -> Iterator[Request]:
        """The same request, whose body raises `Busy` as soon as there is no room for it."""
        held = 0

        def take(size: int) -> None:
            nonlocal held
            if self._total + size > TOTAL_BYTES or self._by_sender[sender] + size > SENDER_BYTES:
                raise Busy("The server has more events than it can take now; try again.")
            held += size
            self._total += size
            self._by_sender[sender] += size

        async def receive() -> Message:
            message = await request.receive()
            take(len(message.get("body", b"")))
            return message

        take(_REQUEST_BYTES)
        try:
            yield replace(request, receive=receive)
        finally:
            self._total -= held
            self._by_sender[sender] -= held
            if not self._by_sender[sender]:
                del self._by_sender[sender]
