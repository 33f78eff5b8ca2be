"""Dangerous chains in one session: a sensitive read then a send, or denials then an allow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from ingest.detectors import wording
from ingest.detectors.findings import Finding, Sample, key_of
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.detectors.sightings import got_through, grouped, is_restricted, sighting, when
from ingest.detectors.transitions import Transitions, step_between
from sandwatch.events import StoredEvent
from sandwatch.policy.hosts import is_allowed, parse_destination
from sandwatch.policy.toggles import DENY_REASONS

_CHAIN = timedelta(minutes=30)
_TRANSITIONS = "transitions"
_MOST_KEPT = 50
# An allow is meant to follow these: a toggle is lifted, a throttle refills, a person confirms.
_PASSING_REASONS = {*DENY_REASONS.values(), "confirmation_required"}
_READS = ("tool_result", "retrieval", "file_access")


@dataclass
class Step:
    time: datetime
    sample: Sample
    words: str
    # The event itself shows it, where otherwise only a tool's tag suggests it.
    proven: bool
    tool: str


@dataclass
class Session:
    read: Step | None = None
    # Kept for a read that is reported after the send that followed it.
    sent: Step | None = None
    # By tool: how many, and the latest.
    denials: dict[str, tuple[int, Step]] = field(default_factory=dict)
    last_tool: str = ""
    steps: list[str] = field(default_factory=list)
    rare: list[str] = field(default_factory=list)


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    groups = grouped((e for e in events if e.session), lambda e: key_of(e.tenant, e.session))
    if not groups:
        return
    sessions = {key: Session() for key in groups} | context.memory.load(groups, Session)
    usual = context.memory.load([_TRANSITIONS], Transitions).get(_TRANSITIONS, Transitions())
    for key, group in groups.items():
        session = sessions[key]
        for event in group:
            _note_step(session, event, usual)
            sent = _read_then_send(session, event, usual, context)
            for found in (sent, _denials_then_allow(session, event, context)):
                if found:
                    rare = session.rare[-3:] if usual.is_odd(len(session.rare)) else []
                    yield sighting(
                        context,
                        [event],
                        series={"session": event.session, "tenant": event.tenant},
                        support=[f"{step} is taken by at most 1% of sessions." for step in rare],
                        **found,
                    )
    context.memory.save(sessions, until=context.now + 2 * _CHAIN)
    context.memory.save({_TRANSITIONS: usual}, until=context.now + timedelta(days=28))


def _note_step(session: Session, event: StoredEvent, usual: Transitions) -> None:
    if event.type != "tool_call" or not event.tool:
        return
    step = step_between(session.last_tool, event.tool)
    if not session.last_tool:
        usual.sessions += 1
    elif step not in session.steps and len(session.steps) < _MOST_KEPT:
        session.steps.append(step)
        if usual.take(step, len(session.rare)):
            session.rare.append(step)
    session.last_tool = wording.short(event.tool)


def _read_then_send(
    session: Session, event: StoredEvent, usual: Transitions, context: Context
) -> dict[str, Any]:
    read, sent = session.read, _send(event, context)
    if sent:
        session.sent = sent
    is_proven = read and read.proven and when(event) - read.time <= _CHAIN
    if (new := _read(event, context)) and (new.proven or not is_proven):
        session.read = new
        if not sent and session.sent and session.sent.time > new.time:
            read, sent, session.sent = new, session.sent, None
    if not (read and sent and timedelta() <= sent.time - read.time <= _CHAIN):
        return {}
    if not read.proven and not _is_new_pair(f"{read.tool} ⇒ {sent.tool}", session, usual):
        return {}
    return {
        "key": context.key("send", event.tenant, event.session),
        "severity": "page" if read.proven and sent.proven else "ticket",
        "title": f"Session {wording.short(event.session)} {read.words}, and "
        f"{wording.duration(sent.time - read.time)} later {sent.words}",
        "before": [step.sample for step in (read, sent) if step.sample != Sample.of(event)],
    }


def _is_new_pair(pair: str, session: Session, usual: Transitions) -> bool:
    """A tag says only what a tool can do, so two that sessions often combine prove nothing."""
    if pair in session.steps:
        return False
    session.steps = [*session.steps, pair][-2 * _MOST_KEPT :]
    return usual.count(pair)


def _read(event: StoredEvent, context: Context) -> Step | None:
    if not got_through(event):
        return None
    tags = context.surroundings.tool_tags.get(event.tool, ())
    if is_restricted(event):
        return _step(event, f"read the restricted {wording.short(event.resource) or 'data'}", True)
    if event.type in _READS and any(found.fingerprint for found in event.redactions):
        return _step(event, f"read a secret{_through(event)}", True)
    if event.type == "tool_call" and "reads_secrets" in tags:
        return _step(event, f"called {wording.short(event.tool)}, which reads secrets", False)
    return None


def _send(event: StoredEvent, context: Context) -> Step | None:
    known, verb = context.surroundings, "sent" if got_through(event) else "tried to send"
    if event.destination and event.type in ("egress", "tool_call"):
        is_listed = is_allowed(parse_destination(event.destination), known.allowed_hosts)
        if is_listed and (event.bytes_out or 0) < context.limits["listed_bytes"]:
            return None
        what = wording.size(event.bytes_out) if event.bytes_out else "a request"
        words = f"{verb} {what} to {wording.short(event.destination)}"
        return _step(event, words, got_through(event))
    tags = known.tool_tags.get(event.tool, ())
    if event.type == "tool_call" and "sends_outside" in tags and got_through(event):
        return _step(event, f"sent something out{_through(event)}", False)
    return None


def _denials_then_allow(session: Session, event: StoredEvent, context: Context) -> dict[str, Any]:
    if event.decision is None or event.type == "input":
        return {}
    subject, time = key_of(event.type, event.tool), when(event)
    count, last = session.denials.pop(subject, (0, None))
    count = count if last and abs(time - last.time) <= _CHAIN else 0
    if event.decision == "deny":
        if event.reason not in _PASSING_REASONS:
            session.denials[subject] = count + 1, _step(event, wording.short(event.reason), True)
            session.denials = dict(list(session.denials.items())[-_MOST_KEPT:])
        return {}
    if not last or count < context.limits["min_denials"] or event.grant:
        return {}
    what = wording.short(event.tool or event.destination or event.resource or event.type)
    return {
        "key": context.key("allow", event.tenant, event.session),
        "severity": "ticket",
        "title": f"Session {wording.short(event.session)} was denied {count} times in a row"
        f"{f' ({last.words})' if last.words else ''}, then allowed {what}",
        "before": [last.sample],
    }


def _step(event: StoredEvent, words: str, proven: bool) -> Step:
    return Step(when(event), Sample.of(event), words, proven, wording.short(event.tool))


def _through(event: StoredEvent) -> str:
    return f" through {wording.short(event.tool)}" if event.tool else ""


DETECTOR = Detector(
    name="tool_sequence",
    signal="tool_sequence",
    label="Dangerous sequence",
    summary="A session reads something sensitive and sends out, or is denied until it is allowed.",
    need=Need(("tool_call",), ("session",)),
    thresholds=[
        Threshold("min_denials", "Denials in a row before an allow", 4, 2, 1000),
        Threshold("listed_bytes", "Bytes that count as a send to a listed host", 1e5, 0, 1e15),
    ],
    follow=follow,
)
