"""A tool call from a session, user or endpoint that has been busy and has never made one."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from operator import attrgetter

from ingest.detectors import wording
from ingest.detectors.findings import Finding, key_of
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.detectors.sightings import got_through, grouped, sighting
from sandwatch.events import StoredEvent

_MEMORY = {"session": timedelta(days=1), "user": timedelta(days=90), "endpoint": timedelta(days=90)}
# In place of a count of quiet events.
_USES_TOOLS = -1


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    for name in _MEMORY:
        yield from _follow(name, list(filter(attrgetter(name), events)), context)


def _follow(name: str, events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    # An endpoint is the same for every tenant; a user's or a session's id is its tenant's own.
    groups = grouped(
        events, lambda e: key_of(name, "" if name == "endpoint" else e.tenant, getattr(e, name))
    )
    known, changed = context.memory.load(groups, int), {}
    for who, group in groups.items():
        if (quiet := known.get(who, 0)) == _USES_TOOLS:
            changed[who] = quiet  # Saved again, lest it be forgotten.
            continue
        # A tool's result shows that a call was made, even if the call has yet to arrive.
        first = next((n for n, e in enumerate(group) if e.tool or e.type == "tool_call"), None)
        changed[who] = quiet + len(group) if first is None else _USES_TOOLS
        if first is not None and quiet + first >= context.limits[f"{name}_history"]:
            calls = [event for event in group if event.type == "tool_call"] or [group[first]]
            value, tools = getattr(calls[0], name), {call.tool or "(unnamed)" for call in calls}
            is_live = name == "endpoint" and any(map(got_through, calls))
            # An endpoint's history counts other tenants' events too.
            history = f"{quiet + first:,}"
            if name == "endpoint" and any(call.tenant for call in calls):
                history = f"at least {context.limits['endpoint_history']:,.0f}"
            yield sighting(
                context,
                calls,
                key=f"{context.key()}:{who}",
                severity="page" if is_live else "ticket",
                title=f"{name.capitalize()} {wording.short(value)} called "
                f"{wording.named('tool', tools)} "
                f"after {history} events without a tool call",
                series={name: value},
            )
    context.memory.save(changed, until=context.now + _MEMORY[name])


DETECTOR = Detector(
    name="unexpected_tool",
    signal="unexpected_tool",
    label="Unexpected tool call",
    summary="A session, user or endpoint with a history of no tool calls makes one.",
    # Only events of other types can give a history of none.
    need=Need(("input", "retrieval", "other"), ("session",)),
    thresholds=[
        Threshold("session_history", "Quiet events of a session", 20, 3, 1e6),
        Threshold("user_history", "Quiet events of a user", 50, 3, 1e6),
        Threshold("endpoint_history", "Quiet events of an endpoint", 200, 3, 1e6),
    ],
    follow=follow,
)
