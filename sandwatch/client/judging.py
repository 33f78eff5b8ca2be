"""Decides the host's calls: gathers what the decision function needs, and counts what it allows."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sandwatch.client.aliases import aliases_of
from sandwatch.client.counters import Counters
from sandwatch.client.drafting import as_text, draft_event
from sandwatch.client.keeper import Keeper
from sandwatch.control.state import Restriction, State
from sandwatch.policy.calls import Call, CallType, call_of
from sandwatch.policy.decision import Verdict, decide

_FIELDS = (
    "tool",
    "destination",
    "bytes_out",
    "role",
    "endpoint",
    "user",
    "session",
    "session_started",
    "tenant",
)


def judge(state: State, call: Call, counters: Counters, *, runs_if_allowed: bool) -> Verdict:
    with counters.lock:
        verdict = decide(state, counters.fill(state, call))
        if verdict.allowed and runs_if_allowed:
            counters.charge(state, call)
    return verdict


def describe(
    type: CallType, fields: Mapping[str, object], keeper: Keeper, toggles: Sequence[Restriction]
) -> Call:
    """Its time is now, whatever the host says of the event: that is what ends a grant."""
    call = call_of(draft_event({name: as_text(fields.get(name)) or None for name in _FIELDS}), type)
    return replace(
        call,
        runner=keeper.identity.runner if keeper.identity else "",
        confirmed=fields.get("confirmed") is True,
        # A clock that was set back must not keep a state fresh.
        state_age_seconds=abs(time.time() - keeper.current_at),
        aliases=aliases_of(call, toggles, keeper.redactor),
    )
