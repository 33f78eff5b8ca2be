"""What decides calls and keeps their record: a console's client, or a bundle in a file."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import msgspec

from sandwatch.client.counters import Counters
from sandwatch.client.drafting import draft_event
from sandwatch.client.judging import judge
from sandwatch.control.state import Policy, Restriction, State
from sandwatch.events import EventType
from sandwatch.policy.bundle import Bundle
from sandwatch.policy.calls import CallType, call_of
from sandwatch.policy.decision import Verdict
from sandwatch.redaction import Redactor


class Authority(Protocol):
    """The part of `sandwatch.client.Client` that the runner uses."""

    @property
    def bundle(self) -> Bundle | None: ...

    @property
    def policy(self) -> str: ...

    @property
    def revision(self) -> int | None: ...

    def check(self, tool: str, *, host_denial: str | None = None, **fields: object) -> Verdict: ...

    def meter_egress(
        self, destination: str, *, bytes_out: int = 0, **fields: object
    ) -> Verdict: ...

    def stops(self, toggle: Restriction, **fields: object) -> bool: ...

    def emit(self, type: EventType, **fields: object) -> None: ...

    def close(self) -> None: ...


class LocalAuthority:
    """Enforces one bundle, or none. Each event goes to `record` as a redacted line of JSON."""

    def __init__(self, bundle: Bundle | None, record: Callable[[bytes], object]) -> None:
        self.bundle = bundle
        self.revision: int | None = None
        self.policy = f"{bundle.name}@local" if bundle else ""
        policy = Policy(label=self.policy, bundle=bundle) if bundle else None
        self._state = State(fleet="", revision=0, policy=policy, mode="enforce")
        self._counters = Counters(None)
        self._record = record
        self._lock = threading.Lock()

    def check(self, tool: str, *, host_denial: str | None = None, **fields: object) -> Verdict:
        verdict = self._judge("tool_call", fields | {"tool": tool}, runs=not host_denial)
        if verdict.allowed and host_denial:
            verdict = Verdict(False, host_denial)
        decision = "allow" if verdict.allowed else "deny"
        self.emit("tool_call", **fields, tool=tool, decision=decision, reason=verdict.reason)
        return verdict

    def meter_egress(self, destination: str, *, bytes_out: int = 0, **fields: object) -> Verdict:
        return self._judge("egress", fields | {"destination": destination}, runs=True)

    def stops(self, toggle: Restriction, **fields: object) -> bool:
        """Only a console sets toggles."""
        return False

    def emit(self, type: EventType, **fields: object) -> None:
        event = draft_event({"type": type, "policy": self.policy, **fields})
        Redactor(None).redact_event(event, by="runner")
        with self._lock:
            self._record(msgspec.json.encode(event) + b"\n")

    def close(self) -> None:
        """Each event has been written already."""

    def _judge(self, type: CallType, fields: dict[str, object], *, runs: bool) -> Verdict:
        call = call_of(draft_event(fields), type)
        call = replace(call, confirmed=fields.get("confirmed") is True)
        return judge(self._state, call, self._counters, runs_if_allowed=runs)
