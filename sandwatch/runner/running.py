"""A call under way, and how a toggle ends it."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sandwatch.control.state import Restriction
from sandwatch.plurals import counted
from sandwatch.policy.decision import DENY_REASONS, DESTINATION_NOT_ALLOWED
from sandwatch.policy.hosts import Destination
from sandwatch.runner.authority import Authority
from sandwatch.runner.network.proxy import Proxy
from sandwatch.runner.sandbox.interface import Brake

DYING_SECONDS = 5


@dataclass(eq=False)
class Running:
    authority: Authority
    # Of each of its events.
    fields: dict[str, Any]
    # Those that its arguments name.
    destinations: list[str] = field(default_factory=list)
    proxy: Proxy | None = None
    # One that the caller held when a connection was last judged.
    grant: str = ""
    brake: Brake = field(default_factory=Brake)
    # Set once none of its processes is left.
    ended: threading.Event = field(default_factory=threading.Event)

    def objection(self, destination: Destination, bytes_out: int) -> str:
        """The allowlist is part of the sandbox, so it holds in observe mode too."""
        verdict = self.authority.meter_egress(str(destination), bytes_out=bytes_out, **self.fields)
        self.grant = verdict.grant
        unlisted = "" if self.authority.bundle else DESTINATION_NOT_ALLOWED
        return verdict.reason or verdict.would_deny or unlisted

    def begin_connection(self) -> Callable[..., None]:
        """Return what records it, at its end.

        It is dated now, or one that a toggle cut would seem to have been allowed against it.
        """
        authority = self.authority
        start = {
            "time": datetime.now(UTC),
            "revision": authority.revision,
            "policy": authority.policy,
        }

        def record(**fields: object) -> None:
            stamp = start | {"grant": self.grant} if fields["decision"] == "allow" else {}
            authority.emit("egress", **self.fields, **stamp, **fields)

        return record

    def is_ended_by(self, toggle: Restriction) -> bool:
        links = self.proxy.links() if self.proxy else []
        places = {"", *self.destinations, *(str(link.destination) for link in links)}
        return any(self.authority.stops(toggle, **self.fields, destination=p) for p in places)

    def stop(self, reason: str) -> int:
        """Return how many connections that closed."""
        links = self.proxy.links() if self.proxy else []
        self.brake.pull(reason)
        for link in links:
            link.cut(reason)
        return sum(link.opened for link in links)


def cut(calls: Iterable[Running], toggle: Restriction) -> str | None:
    """Say what was cut, once it is dead. Raises TimeoutError, so as not to confirm too soon."""
    doomed = [call for call in calls if not call.ended.is_set() and call.is_ended_by(toggle)]
    connections = sum(call.stop(DENY_REASONS[toggle.kind]) for call in doomed)
    deadline = time.monotonic() + DYING_SECONDS
    if not all(call.ended.wait(max(deadline - time.monotonic(), 0)) for call in doomed):
        raise TimeoutError("a call has not ended")
    counts = {"running call": len(doomed), "connection": connections}
    return " and ".join(counted(n, what) for what, n in counts.items() if n) or None
