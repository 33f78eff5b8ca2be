"""Which tool follows which within a session."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

from ingest.queries import page_events
from ingest.store.interface import Filter
from sandwatch.events import StoredEvent
from trust.actors import Actor

# No rollup knows the order of calls, so only the newest are read.
SAMPLE_SIZE = 2000


@dataclass(frozen=True)
class Transition:
    first: str
    then: str
    count: int
    # Of all the calls that followed `first`.
    share: float
    sessions: int
    # Where it was last seen.
    tenant: str
    session: str
    time: datetime


@dataclass(frozen=True)
class Sequences:
    # The commonest first.
    transitions: list[Transition]
    calls: int
    # False if older calls match too.
    complete: bool


def tool_sequences(actor: Actor, where: Filter) -> Sequences:
    """Between the calls that match: those that the filter leaves out are stepped over."""
    page = page_events(actor, _calls_in_sessions(where), limit=SAMPLE_SIZE)
    last_tool: dict[tuple[str, str], str] = {}
    seen: dict[tuple[str, str], list[StoredEvent]] = {}
    for call in sorted(page.events, key=in_order):
        session = (call.tenant, call.session)
        if session in last_tool:
            seen.setdefault((last_tool[session], call.tool), []).append(call)
        last_tool[session] = call.tool
    after = Counter[str]()
    for (first, _), calls in seen.items():
        after[first] += len(calls)
    transitions = [
        Transition(
            first,
            then,
            count=len(calls),
            share=len(calls) / after[first],
            sessions=len({(call.tenant, call.session) for call in calls}),
            tenant=calls[-1].tenant,
            session=calls[-1].session,
            time=calls[-1].time,
        )
        for (first, then), calls in seen.items()
    ]
    transitions.sort(key=lambda each: (-each.count, each.first, each.then))
    return Sequences(transitions, len(page.events), complete=page.next_cursor is None)


def in_order(event: StoredEvent) -> tuple[datetime, int]:
    """A coarse clock gives several events one time."""
    return event.time, event.seq or 0


def _calls_in_sessions(where: Filter) -> Filter:
    types = [name for name in where.equals.get("type", ["tool_call"]) if name == "tool_call"]
    named = {name: ["", *where.excludes.get(name, ())] for name in ("session", "tool")}
    return replace(
        where, equals={**where.equals, "type": types}, excludes={**where.excludes, **named}
    )
