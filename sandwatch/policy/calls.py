"""A call: all that a decision may depend on, apart from the state."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal

import msgspec

from sandwatch.control.state import Moment
from sandwatch.events import Event
from sandwatch.policy.hosts import Destination, parse_destination

CallType = Literal["tool_call", "egress"]


@dataclass(frozen=True, kw_only=True)
class Call:
    time: datetime
    type: CallType = "tool_call"
    tool: str = ""
    # `host`, `host:port` or a URL. A tool call that names one is judged as egress too.
    destination: str = ""
    bytes_out: int = 0
    role: str = ""
    endpoint: str = ""
    user: str = ""
    session: str = ""
    session_started: datetime | None = None
    tenant: str = ""
    runner: str = ""
    # Whether a person has confirmed this very call.
    confirmed: bool = False
    # Calls allowed so far in this session: of all tools, and of this one.
    session_calls: int = 0
    session_tool_calls: int = 0
    # By a throttle's id: the calls or bytes that it let through in the last minute.
    throttle_use: Mapping[str, int] = field(default_factory=dict)
    # Since the runner last knew that its state was the console's latest.
    state_age_seconds: float = 0
    # By field: the redacted or truncated forms in which the console knows this call's value.
    aliases: Mapping[str, Collection[str]] = field(default_factory=dict)

    @property
    def reaches_out(self) -> bool:
        return self.type == "egress" or bool(self.destination)

    @cached_property
    def address(self) -> Destination | None:
        return parse_destination(self.destination)

    def has(self, name: Literal["tool", "tenant", "user", "session"], value: str) -> bool:
        return value == getattr(self, name) or value in self.aliases.get(name, ())


def call_from_event(event: Event) -> Call | None:
    """None if the event is no call, or does not say what was called. Counters are left at zero."""
    if event.type == "tool_call" and event.tool:
        return call_of(event, "tool_call")
    if event.type == "egress" and event.destination:
        return call_of(event, "egress")
    return None


def call_of(event: Event, type: CallType) -> Call:
    try:
        started = msgspec.convert(event.attributes.get("session_started"), Moment | None)
    except msgspec.ValidationError:
        started = None
    return Call(
        time=event.time,
        type=type,
        tool=event.tool,
        destination=event.destination,
        bytes_out=max(event.bytes_out or 0, 0),
        role=event.role,
        endpoint=event.endpoint,
        user=event.user,
        session=event.session,
        session_started=started,
        tenant=event.tenant,
        runner=event.runner,
        confirmed=event.attributes.get("confirmed") is True,
    )
