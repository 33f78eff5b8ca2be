"""Bounds the memory that request bodies hold, from their first byte until they are answered."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from trust.errors import Busy
from trust.http.inbound import Message, Request


@dataclass(kw_only=True)
class Budget:
    total_bytes: int
    # Less than all, so that one sender's flood leaves room for the others.
    sender_bytes: int
    # Charged for the request itself, which bounds the number of small ones too.
    request_bytes: int = 0
    # So much of each body is never refused, so that no flood stops a toggle or a confirmation.
    free_bytes: int = 0
    refusal: str = "The server is reading too many large requests; try again."
    _total: int = 0
    _by_sender: Counter[str] = field(default_factory=Counter)

    @contextmanager
    def metered(self, request: Request, sender: str) -> Iterator[Request]:
        """The same request, whose body raises `Busy` as soon as there is no room for it."""
        held, free = 0, self.free_bytes

        def take(size: int) -> None:
            nonlocal held, free
            size, free = max(size - free, 0), max(free - size, 0)
            room = min(self.total_bytes - self._total, self.sender_bytes - self._by_sender[sender])
            if size > room:
                raise Busy(self.refusal)
            held += size
            self._total += size
            self._by_sender[sender] += size

        async def receive() -> Message:
            message = await request.receive()
            take(len(message.get("body", b"")))
            return message

        take(self.request_bytes)
        try:
            yield replace(request, receive=receive)
        finally:
            self._total -= held
            self._by_sender[sender] -= held
            if not self._by_sender[sender]:
                del self._by_sender[sender]
