"""The days before the demo started, sent through the real pipeline."""

from collections.abc import Iterator
from dataclasses import fields
from datetime import datetime, timedelta
from random import Random
from typing import Any

import msgspec

from console.demo.bundles import SECOND
from console.demo.leaks import leaky_call
from console.demo.probes import past_probes
from console.demo.world import (
    RUNNERS,
    STAGING,
    STAGING_RUNNERS,
    STAGING_SHARE,
    Call,
    calls_per_second,
    ordinary_call,
)
from fleet.toggles.models import Toggle
from ingest.importing import import_events
from ingest.queries import page_events
from ingest.store.interface import Filter
from sandwatch.control.state import Policy, State
from sandwatch.events import Event
from sandwatch.policy import calls
from sandwatch.policy.decision import decide
from trust.actors import DEFAULT_FLEET, SYSTEM, Actor
from trust.redaction import server_redactor

LENGTH = timedelta(days=2)

_PIECE = timedelta(hours=1)
_REDACTED_ON_RUNNER = 0.85
_POLICY = Policy(label="", bundle=SECOND.bundle)
_JUDGED = {field.name for field in fields(calls.Call)}


def missing_pieces(now: datetime) -> list[tuple[datetime, datetime]]:
    """The hours since the demo last ran, newest first: charts and detectors need those soonest."""
    latest = page_events(SYSTEM, Filter(end=now), limit=1).events
    start = max([now - LENGTH, *(event.time for event in latest)])
    ends = (now - count * _PIECE for count in range(LENGTH // _PIECE))
    return [(max(start, end - _PIECE), end) for end in ends if end > start]


def backfill(start: datetime, end: datetime, toggles: list[Toggle]) -> None:
    """Calls obey the `toggles` that stood meanwhile, or runners would seem not to enforce them."""
    for fleet in (DEFAULT_FLEET, STAGING):
        state = State(
            fleet=fleet,
            revision=0,
            toggles=tuple(each.restriction for each in toggles if each.fleet in ("", fleet)),
            policy=None if fleet == STAGING else _POLICY,
            mode="enforce",
        )
        probes = past_probes(STAGING_RUNNERS if fleet == STAGING else RUNNERS, start, end)
        lines = msgspec.json.Encoder().encode_lines([*_events(state, start, end), *probes])
        import_events(Actor("shipper", "demo-history", fleet=fleet), "native", lines)


def _events(state: State, time: datetime, end: datetime) -> Iterator[dict[str, Any]]:
    random, is_staging = Random(f"{state.fleet}/{time}"), state.fleet == STAGING
    share = STAGING_SHARE if is_staging else 1
    while True:
        time += timedelta(seconds=random.expovariate(calls_per_second(time) * share))
        if time >= end:
            return
        leak = None if is_staging else leaky_call(random, time)
        call = leak or ordinary_call(random, time, STAGING_RUNNERS if is_staging else RUNNERS)
        send = _redacted if leak and random.random() < _REDACTED_ON_RUNNER else dict
        shared = {"time": time, "runner": call.runner, "tool": call.tool, **call.context}
        event = _decided(state, shared | {"type": "tool_call", "excerpt": call.excerpt}, call)
        yield send(event)
        if event["decision"] == "allow":
            for kind, effect in call.effects.items():
                yield send(_decided(state, shared | {"type": kind} | effect, call))


def _redacted(fields: dict[str, Any]) -> dict[str, Any]:
    """As a client would have sent it."""
    event = msgspec.convert(fields, Event)
    server_redactor().redact_event(event, by="runner")
    return msgspec.structs.asdict(event)


def _decided(state: State, event: dict[str, Any], call: Call) -> dict[str, Any]:
    """As a runner would have decided it."""
    judged = {name: event[name] for name in _JUDGED if name in event}
    verdict = decide(state, calls.Call(confirmed=call.confirmed, **judged))
    return event | {"decision": "allow" if verdict else "deny", "reason": verdict.reason}
