"""Stands in for the clients while no server runs: the same decisions, and the same pipeline."""

from collections import defaultdict
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import msgspec

from console.demo.bundles import PROMPT
from console.demo.calls import Call, Fields, perform
from console.demo.world import STAGING, STAGING_RUNNERS
from fleet.states.models import Fleet
from ingest.importing import import_events
from sandwatch.control.state import State, verify_state
from sandwatch.events import Event, EventType
from sandwatch.policy import calls
from sandwatch.policy.decision import Verdict, decide
from sandwatch.signatures import Signed
from trust import keys
from trust.actors import DEFAULT_FLEET, Actor
from trust.redaction import server_redactor

_JUDGED = {field.name for field in fields(calls.Call)}


class Recording:
    """Each fleet obeys the state that it had when the first call since `send` was made."""

    def __init__(self) -> None:
        self._states: dict[str, State] = {}
        self._events: dict[str, list[Fields]] = defaultdict(list)

    def run(self, time: datetime, call: Call) -> Verdict:
        fleet = fleet_of(call.runner)
        if fleet not in self._states:
            self._states[fleet] = _state_of(fleet)
        return perform(_Host(self._states[fleet], call.runner, time, self._events[fleet]), call)

    def send(self) -> None:
        for fleet, events in self._events.items():
            lines = msgspec.json.Encoder().encode_lines(events)
            import_events(Actor("shipper", "demo-history", fleet=fleet), "native", lines)
        self._states.clear()
        self._events.clear()


def fleet_of(runner: str) -> str:
    return STAGING if runner in STAGING_RUNNERS else DEFAULT_FLEET


@dataclass
class _Host:
    state: State
    runner: str
    time: datetime
    events: list[Fields]

    def check(self, tool: str, **fields: Any) -> Verdict:
        return self._decide("tool_call", fields | {"tool": tool})

    def check_egress(self, destination: str, **fields: Any) -> Verdict:
        return self._decide("egress", fields | {"destination": destination})

    def emit(self, type: EventType, **fields: Any) -> None:
        # Ids keep a call and what follows from it in order.
        event = {"id": f"h-{len(self.events):06}", "type": type, "time": self.time, **fields}
        event["runner"] = self.runner
        if policy := self.state.policy:
            event["policy"] = policy.label
            if prompt := policy.bundle.prompts.get(PROMPT):
                event["prompt"] = f"{PROMPT}@{prompt.version}"
        self.events.append(_redacted(event))

    def _decide(self, type: calls.CallType, fields: Fields) -> Verdict:
        judged = {name: value for name, value in fields.items() if name in _JUDGED}
        call = calls.Call(time=self.time, type=type, runner=self.runner, **judged)
        verdict = decide(self.state, call)
        outcome = {"decision": "allow" if verdict else "deny", "reason": verdict.reason}
        self.emit(type, **fields, **outcome, grant=verdict.grant)
        return verdict


def _redacted(event: Fields) -> Fields:
    """As a client would have sent it. Only an excerpt ever holds a secret here."""
    if not server_redactor().redact_text(event.get("excerpt", ""))[1]:
        return event
    whole = msgspec.convert(event, Event)
    server_redactor().redact_event(whole, by="runner")
    return msgspec.structs.asdict(whole)


def _state_of(fleet: str) -> State:
    row = Fleet.objects.filter(name=fleet).first()
    if not (row and row.signed):
        return State(fleet=fleet, revision=0)
    signed = msgspec.json.decode(row.signed, type=Signed)
    return verify_state(signed, root_hash=keys.root_hash(), fleet=fleet).state
