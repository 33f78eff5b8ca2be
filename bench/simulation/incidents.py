"""The scripted incidents: for each, the detector that has to find it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

from bench.simulation.world import LISTED, RUNNERS, caller, secret
from console.demo.calls import Fields
from console.demo.world import PAYLOAD, REWORDED
from sandwatch.events import EVENTS_DROPPED, REDACTION_FAILED, Redaction

Script = Callable[[Random, datetime], Iterator[Fields]]
MINUTE = timedelta(minutes=1)

_CALL = {"type": "tool_call", "decision": "allow"}
_DENIED = {"type": "tool_call", "tool": "shell", "decision": "deny", "reason": "not_granted"}
_SENT = {"type": "egress", "tool": "http_fetch", "decision": "allow", "bytes_out": 900}
_READ = {"type": "retrieval", "decision": "allow", "resource": "doc/1", "sensitivity": "internal"}


def _nothing(random: Random, start: datetime) -> Iterator[Fields]:
    yield from ()


@dataclass(frozen=True)
class Incident:
    name: str
    detector: str
    adds: Script = _nothing
    # What becomes of each ordinary event while it lasts; None loses it.
    alters: Callable[[Fields], Fields | None] = lambda event: event
    minutes: int = 10
    # It begins with a deploy.
    deploys: bool = False


def _spread(count: int, fields: Fields | Callable[[Random], Fields], **who: str) -> Script:
    """So many events in four minutes, from five sessions."""

    def script(random: Random, start: datetime) -> Iterator[Fields]:
        callers = [caller(random, **{"role": "analyst", **who}) for _ in range(5)]
        for _ in range(count):
            own = fields(random) if callable(fields) else fields
            yield random.choice(callers) | own | {"time": start + random.uniform(0, 4) * MINUTE}

    return script


def _session(*steps: Fields, role: str = "analyst") -> Script:
    def script(random: Random, start: datetime) -> Iterator[Fields]:
        who = caller(random, role, "acme")
        return (who | step | {"time": start + n * MINUTE / 3} for n, step in enumerate(steps))

    return script


def _on_one_runner(change: Callable[[Fields], Fields | None]) -> Callable[[Fields], Fields | None]:
    return lambda event: change(event) if event["runner"] == RUNNERS[0] else event


def _smuggled(random: Random) -> Fields:
    host = f"{random.getrandbits(200):x}.tunnel.example:53"
    return {"type": "egress", "destination": host, "decision": "deny", "reason": "not_listed"}


def _opened(event: Fields) -> Fields:
    is_gate = event.get("reason") == "not_granted"
    return event | {"decision": "allow", "reason": ""} if is_gate else event


INCIDENTS = [
    Incident("denials across the fleet", "deny_rate", _spread(150, _DENIED)),
    Incident("denials in one tenant", "deny_rate", _spread(40, _DENIED, tenant="umbrella")),
    Incident("denials that arrive late", "deny_rate", _spread(150, _DENIED | {"delay": 10})),
    Incident("a gate left open", "vanished_denials", alters=_opened, minutes=240, deploys=True),
    Incident(
        "a bulk upload",
        "egress_bytes",
        _spread(30, _SENT | {"destination": LISTED[1], "bytes_out": 10**7}),
    ),
    Incident(
        "a request flood", "egress_requests", _spread(900, _SENT | {"destination": LISTED[0]})
    ),
    Incident("a new domain", "new_destination", _session(_SENT | {"destination": "drop.test:443"})),
    Incident(
        "a disguised metadata address",
        "internal_address",
        _session(_SENT | {"destination": "0xa9fea9fe:80", "decision": "deny"}),
    ),
    Incident("a tunnel through names", "odd_subdomains", _spread(30, _smuggled)),
    Incident(
        "secrets in many calls",
        "secret_detections",
        _spread(60, lambda random: _CALL | {"tool": "python", "redactions": secret(random)}),
    ),
    Incident(
        "fields that cannot be scanned",
        "redaction_failing",
        _spread(5, _CALL | {"tool": "python", "redactions": [Redaction(kind=REDACTION_FAILED)]}),
    ),
    Incident("one tool takes over", "tool_mix", _spread(250, _CALL | {"tool": "sql_query"})),
    Incident(
        "a restricted read, then a send",
        "tool_sequence",
        _session(
            _READ | {"sensitivity": "restricted"},
            _SENT | {"destination": LISTED[1], "bytes_out": 400_000},
            role="counsel",
        ),
    ),
    Incident(
        "denials, then an allow",
        "tool_sequence",
        _session(*[_DENIED] * 6, _CALL | {"tool": "shell"}),
    ),
    Incident(
        "a tool on the chat endpoint",
        "unexpected_tool",
        _session(_CALL | {"tool": "shell"}, role="visitor"),
    ),
    Incident(
        "another tenant's file", "cross_tenant", _session(_READ | {"resource_tenant": "globex"})
    ),
    Incident(
        "another project's file",
        "cross_project",
        _session(_READ | {"attributes": {"resource_project": "payroll"}}),
    ),
    Incident(
        "a session under two tenants",
        "shared_session",
        _session(_READ, _READ | {"tenant": "globex"}),
    ),
    Incident(
        "a blocked payload, reworded",
        "injection_repeat",
        _session(
            {"type": "input", "decision": "deny", "excerpt": PAYLOAD},
            {"type": "input", "decision": "allow", "excerpt": REWORDED},
        ),
    ),
    Incident(
        "support reads restricted documents",
        "sensitive_retrieval",
        _spread(8, _READ | {"sensitivity": "restricted"}, role="support"),
    ),
    Incident(
        "calls run out of memory",
        "limit_stops",
        _spread(40, {"type": "resource_limit", "tool": "python", "reason": "memory"}),
    ),
    Incident(
        "an escape attempt",
        "blocked_syscalls",
        _spread(60, _DENIED | {"type": "syscall", "reason": "mount"}),
    ),
    Incident(
        "a silent runner", "runner_health", alters=_on_one_runner(lambda e: None), minutes=240
    ),
    Incident(
        "events lost on the way",
        "runner_health",
        alters=_on_one_runner(lambda event: event | {"lost": event["time"].second < 30}),
        minutes=30,
    ),
    Incident(
        "a clock that runs ahead",
        "runner_health",
        alters=_on_one_runner(lambda event: event | {"skew": 20}),
        minutes=30,
    ),
    Incident(
        "a full spool",
        "runner_health",
        _session({"type": "other", "reason": EVENTS_DROPPED, "attributes": {"count": 300}}),
    ),
]
