"""A person's consent to one irreversible call, with these very arguments, once."""

import secrets
import threading
import time
from dataclasses import dataclass

import msgspec

from sandwatch.runner.messages import Request

VALID_SECONDS = 600
MAX_WAITING = 256


@dataclass
class Confirmation:
    request: Request
    ends_at: float
    approved_by: str = ""


class Confirmations:
    def __init__(self) -> None:
        self._asked: dict[str, Confirmation] = {}
        self._lock = threading.Lock()

    def ask(self, request: Request) -> str:
        identity = f"confirm_{secrets.token_hex(16)}"
        with self._lock:
            self._asked[identity] = Confirmation(_bare(request), time.time() + VALID_SECONDS)
            if len(self._asked) > MAX_WAITING:
                del self._asked[next(iter(self._asked))]
        return identity

    def find(self, identity: str) -> Confirmation | None:
        found = self._asked.get(identity)
        return found if found and time.time() < found.ends_at else None

    def approve(self, identity: str, person: str) -> bool:
        if found := self.find(identity):
            found.approved_by = person
        return bool(found)

    def approver_of(self, request: Request) -> str:
        """Empty unless someone has approved exactly this call by this caller."""
        found = self.find(request.confirmation)
        # Compared as JSON, in which 1 is not true.
        same = found and _encoded(found.request) == _encoded(_bare(request))
        return found.approved_by if found and same else ""

    def spend(self, request: Request) -> None:
        with self._lock:
            self._asked.pop(request.confirmation, None)


def _bare(request: Request) -> Request:
    return msgspec.structs.replace(request, confirmation="")


def _encoded(request: Request) -> bytes:
    return msgspec.json.encode(request, order="sorted")
