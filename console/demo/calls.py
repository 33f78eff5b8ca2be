"""What a simulated agent asks of its runner, and how a host would put that to the client."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from sandwatch.events import EventType
from sandwatch.policy.decision import ALLOWED, Verdict

Fields = dict[str, Any]


class Host(Protocol):
    """The part of `Client` that the agents use."""

    def check(self, tool: str, **fields: Any) -> Verdict: ...
    def check_egress(self, destination: str, **fields: Any) -> Verdict: ...
    def emit(self, type: EventType, **fields: Any) -> None: ...


@dataclass(frozen=True)
class Call:
    runner: str
    # Who calls, shared by the call and by what follows from it.
    context: dict[str, str]
    # Empty for a turn in which the agent uses none.
    tool: str = ""
    excerpt: str = ""
    confirmed: bool = False
    # Further events, each with its `type`, if the call is allowed.
    effects: Sequence[Fields] = ()


def perform(host: Host, call: Call) -> Verdict:
    """The first refusal, if there was one."""
    fields: Fields = {"tool": call.tool, **call.context} if call.tool else dict(call.context)
    if call.tool:
        confirmed: Fields = {"confirmed": True} if call.confirmed else {}
        if not (verdict := host.check(excerpt=call.excerpt, **confirmed, **fields)):
            return verdict
    refusals = []
    for effect in call.effects:
        own = fields | effect
        if (kind := own.pop("type")) != "egress":
            host.emit(kind, **own)
        elif not (verdict := host.check_egress(**own)):
            refusals.append(verdict)
    return refusals[0] if refusals else ALLOWED
