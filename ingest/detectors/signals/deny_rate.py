"""A fleet's share of denials leaps, for one event type from one source."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from ingest.detectors import rates
from ingest.detectors.culprits import find_culprit
from ingest.detectors.findings import Finding, Reading, Span
from ingest.detectors.interface import Context, Detector, Need
from ingest.detectors.windows import (
    STEP,
    gaps_between,
    step_after,
    worst_stretch,
)
from ingest.store.interface import EventStore, Filter, Group, Totals
from trust.scope import EVERYTHING

SIGNAL = "deny_rate"
BASELINE = timedelta(hours=24)
# Recovery is judged on the last minute, so that a responder soon learns whether an action helped.
RECENT = timedelta(minutes=1)

_NOUNS = {
    "tool_call": "calls",
    "egress": "outbound requests",
    "retrieval": "retrievals",
    "input": "inputs",
    "file_access": "file accesses",
    "syscall": "system calls",
}


class Series(NamedTuple):
    """What is measured apart. Each has an alert of its own, so that no spike hides another."""

    fleet: str
    type: str
    source: str

    @property
    def key(self) -> str:
        return ":".join((SIGNAL, *self))


@dataclass(frozen=True)
class State:
    # Kept out of the baseline, lest an attack teach the detector that it is normal.
    incidents: Sequence[Span] = ()
    # Denials that responders' own toggles cause are containment, not trouble.
    ignored_reasons: Collection[str] = ()
    # When the last alert was resolved: what came before has been dealt with.
    handled_until: datetime | None = None


def watch(store: EventStore, window: Span, context: Context) -> Iterable[Reading]:
    where, known = (
        Filter(window.start, window.end, {"fleet": [context.fleet]}),
        context.surroundings,
    )
    for group in store.aggregate(EVERYTHING, where, group_by=Series._fields):
        if group.totals.decided:
            series = Series(*group.key)
            state = State(
                known.incidents.get(series.key, ()),
                known.containment_reasons,
                known.handled_until.get(series.key),
            )
            yield evaluate(store, series, state, window)


def evaluate(store: EventStore, series: Series, state: State, whole: Span) -> Reading:
    start = (
        max(whole.start, step_after(state.handled_until)) if state.handled_until else whole.start
    )
    if start >= whole.end:
        return Reading(series.key)
    window = Filter(
        start,
        whole.end,
        equals={name: [value] for name, value in series._asdict().items()},
        excludes={"reason": sorted(state.ignored_reasons)} if state.ignored_reasons else {},
    )
    baseline = _sum(
        group
        for part in gaps_between(Span(whole.start - BASELINE, whole.start), state.incidents)
        for group in store.aggregate(EVERYTHING, replace(window, start=part.start, end=part.end))
    )
    limit, usual = rates.rate_limit(baseline), rates.usual_rate(baseline)
    steps = store.aggregate(EVERYTHING, window, bucket=STEP)
    totals, recent_start = _sum(steps), max(start, whole.end - RECENT)
    recent = _sum(step for step in steps if step.bucket and step.bucket >= recent_start)
    if not rates.is_spike(totals, limit):
        # A quiet fleet needs the whole window to show anything.
        return Reading(
            series.key,
            calm=rates.is_calm(recent if recent.decided >= rates.MIN_DENIALS else totals, limit),
        )

    denials = replace(window, equals={**window.equals, "decision": ["deny"]})
    culprit = find_culprit(store, denials)
    clause = culprit.clause
    if rates.is_spike(recent, limit):
        # When trouble moves on from a disabled tool, the button must follow it.
        latest = find_culprit(store, replace(denials, start=recent_start))
        if latest.fields.get("tool") not in (None, culprit.fields.get("tool")):
            culprit, clause = latest, f"in the last minute {latest.clause}"
    period = "in 5 minutes" if start == whole.start else "since the last alert"
    finding = Finding(
        signal=SIGNAL,
        detector=SIGNAL,
        measure="deny_rate",
        usual=usual,
        key=series.key,
        severity="page",
        title=f"{totals.denied:,} of {totals.decided:,} {_NOUNS.get(series.type, 'events')} "
        f"denied {period}, {_habit(usual)}; {clause}",
        fleet=series.fleet,
        span=worst_stretch(
            [(s.bucket, s.totals.denied - limit * s.totals.decided) for s in steps if s.bucket]
        ),
        count=totals.denied,
        series=series._asdict(),
        culprit=culprit.fields,
        figures={
            "denied": totals.denied,
            "decided": totals.decided,
            "usual_rate": usual,
            "rate_limit": limit,
        },
    )
    return Reading(series.key, finding, rates.is_calm(recent, limit))


def _sum(groups: Iterable[Group]) -> Totals:
    return sum((group.totals for group in groups), Totals())


def _habit(usual: float | None) -> str:
    if usual is None:
        return "with no usual rate known yet"
    return "usually under 1%" if 0 < usual < 0.01 else f"usually {usual:.0%}"


DETECTOR = Detector(
    name=SIGNAL,
    signal=SIGNAL,
    label="Deny rate",
    summary="The share of denials leaps within five minutes.",
    needs=[Need(fields=("decision",))],
    watch=watch,
)
