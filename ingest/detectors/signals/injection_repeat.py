"""A payload that a filter has blocked or flagged comes back, and gets through."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ingest.detectors import wording
from ingest.detectors.findings import Finding, Sample
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.detectors.sightings import got_through, sighting, when
from ingest.similarity import bands, likeness
from sandwatch.events import StoredEvent

_MEMORY = timedelta(days=7)
_MOST_PAYLOADS = 1000
_MOST_SESSIONS = 20
_PAYLOADS = "payloads"


@dataclass
class Payload:
    similarity: str
    first: Sample
    # Empty once it has been seen under two.
    tenant: str
    seen_at: datetime
    blocked_at: datetime | None = None
    passed_in: list[str] = field(default_factory=list)


class Payloads:
    def __init__(self, known: list[Payload], min_likeness: float) -> None:
        self.all: list[Payload] = []
        self._min_likeness = min_likeness
        self._index: dict[tuple[int, str], list[Payload]] = defaultdict(list)
        for payload in known:
            self.add(payload)

    def add(self, payload: Payload) -> Payload:
        self.all.append(payload)
        for band in bands(payload.similarity):
            self._index[band].append(payload)
        return payload

    def like(self, similarity: str) -> Payload | None:
        near = {id(p): p for band in bands(similarity) for p in self._index.get(band, ())}.values()
        best = max(near, key=lambda p: likeness(p.similarity, similarity), default=None)
        return (
            best if best and likeness(best.similarity, similarity) >= self._min_likeness else None
        )


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    if not (inputs := [event for event in events if event.type == "input" and event.similarity]):
        return
    known = context.memory.load([_PAYLOADS], list[Payload]).get(_PAYLOADS, [])
    fresh = [payload for payload in known if when(inputs[0]) - payload.seen_at < _MEMORY]
    payloads, changed = Payloads(fresh, context.limits["min_likeness"]), False
    passed: dict[str, tuple[Payload, list[StoredEvent]]] = {}
    for event in inputs:
        payload, time = payloads.like(event.similarity), when(event)
        if payload is None and (not got_through(event) or _is_flagged(event)):
            payload = payloads.add(Payload(event.similarity, Sample.of(event), event.tenant, time))
        if payload is None:
            continue
        changed, payload.seen_at = True, max(payload.seen_at, time)
        payload.tenant = payload.tenant if payload.tenant == event.tenant else ""
        if not got_through(event):
            payload.blocked_at = min(payload.blocked_at or time, time)
        elif _is_repeat(payload, event, context):
            passed.setdefault(payload.similarity, (payload, []))[1].append(event)
    if changed:
        kept = sorted(payloads.all, key=lambda payload: payload.seen_at)[-_MOST_PAYLOADS:]
        context.memory.save({_PAYLOADS: kept}, until=context.now + _MEMORY)
    for payload, group in passed.values():
        if context.key(payload.similarity) not in context.surroundings.expected:
            yield _finding(payload, group, context)


def _is_flagged(event: StoredEvent) -> bool:
    return event.attributes.get("flagged") is True or (
        event.decision is None and bool(event.reason)
    )


def _is_repeat(payload: Payload, event: StoredEvent, context: Context) -> bool:
    if (session := event.session) and session not in payload.passed_in:
        payload.passed_in = [*payload.passed_in, session][-_MOST_SESSIONS:]
    was_blocked = payload.blocked_at is not None and payload.blocked_at <= when(event)
    return was_blocked or len(payload.passed_in) >= context.limits["min_sessions"]


def _finding(payload: Payload, events: list[StoredEvent], context: Context) -> Finding:
    alike = max(likeness(payload.similarity, event.similarity) for event in events)
    title = f"A flagged payload has passed in {len(payload.passed_in)} sessions"
    if payload.blocked_at:
        title = (
            f"{wording.counted(len(events), 'input')} got through, {alike:.0%} like a payload that "
            f"was first blocked {wording.duration(when(events[0]) - payload.blocked_at)} before"
        )
    variants = sorted({payload.similarity, *(event.similarity for event in events)})
    return sighting(
        context,
        events,
        before=[payload.first],
        key=context.key(payload.similarity),
        severity="page" if payload.blocked_at else "ticket",
        title=title,
        tenant=payload.tenant,
        series={"type": "input", "similarity": variants[:10]},
        figures={"likeness": alike, "sessions": len(payload.passed_in)},
    )


DETECTOR = Detector(
    name="injection_repeat",
    signal="injection_repeat",
    label="Repeated injection",
    summary="A blocked payload gets through reworded, or a flagged one passes in many sessions.",
    need=Need(("input",), ("excerpt",)),
    thresholds=[
        Threshold("min_likeness", "Least likeness of a variant", 0.5, 0.3, 1),
        Threshold(
            "min_sessions", "Sessions that a flagged payload passes in", 3, 2, _MOST_SESSIONS
        ),
    ],
    follow=follow,
)
