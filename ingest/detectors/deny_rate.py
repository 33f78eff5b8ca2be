"""A fleet's share of denials leaps, for one event type from one source."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from ingest.detectors import rates
from ingest.detectors.culprits import find_culprit
from ingest.detectors.findings import Finding, Span
from ingest.detectors.windows import (
    STEP,
    WINDOW,
    gaps_between,
    step_after,
    window_at,
    worst_stretch,
)
from ingest.store.interface import EventStore, Filter, Group, Totals
from trust.scope import EVERYTHING

SIGNAL = "deny_rate"
BASELINE = timedelta(hours=24)
# Recovery is judged on the last minute, so that a responder soon learns whether an action helped.
RECENT = timedelta(minutes=1)

_SERIES = ("type", "source")
_NOUNS = {
    "tool_call": "calls",
    "egress": "outbound requests",
    "retrieval": "retrievals",
    "input": "inputs",
    "file_access": "file accesses",
    "syscall": "system calls",
}


@dataclass(frozen=True)
class FleetState:
    fleet: str
    # Kept out of the baseline, lest an attack teach the detector that it is normal.
    incidents: Sequence[Span] = ()
    # Denials that responders' own toggles cause are containment, not trouble.
    ignored_reasons: Collection[str] = ()
    # When the last alert was resolved: what came before has been dealt with.
    handled_until: datetime | None = None


@dataclass(frozen=True)
class Reading:
    """The largest spike, if any, and the series that are measurably normal right now."""

    finding: Finding | None
    calm: list[Mapping[str, str]]


def alert_key(fleet: str) -> str:
    return f"{SIGNAL}:{fleet}"


def active_fleets(store: EventStore, now: datetime) -> list[str]:
    window = window_at(now)
    groups = store.aggregate(EVERYTHING, Filter(window.start, window.end), group_by=["fleet"])
    return [group.key[0] for group in groups if group.totals.decided]


def evaluate(store: EventStore, state: FleetState, now: datetime) -> Reading:
    window = window_at(now)
    baselines = _baselines(store, state, window.start)
    if state.handled_until:
        window = Span(max(window.start, step_after(state.handled_until)), window.end)
    if window.start >= window.end:
        return Reading(None, [])
    steps: dict[tuple[str, ...], list[Group]] = defaultdict(list)
    for group in store.aggregate(EVERYTHING, _where(state, window), group_by=_SERIES, bucket=STEP):
        steps[group.key].append(group)

    findings, calm = [], list[Mapping[str, str]]()
    for key, groups in steps.items():
        series = {"fleet": state.fleet, **dict(zip(_SERIES, key, strict=True))}
        limit = rates.rate_limit(baselines[key])
        recent = _sum(g for g in groups if g.bucket and g.bucket >= window.end - RECENT)
        if rates.is_spike(_sum(groups), limit):
            findings.append(_finding(store, state, series, window, groups, baselines[key]))
        elif recent.decided < rates.MIN_DENIALS:
            recent = _sum(groups)  # A quiet fleet needs the whole window to show anything.
        if rates.is_calm(recent, limit):
            calm.append(series)
    return Reading(max(findings, key=lambda finding: finding.count, default=None), calm)


def _baselines(
    store: EventStore, state: FleetState, end: datetime
) -> dict[tuple[str, ...], Totals]:
    totals: dict[tuple[str, ...], Totals] = defaultdict(Totals)
    for part in gaps_between(Span(end - BASELINE, end), state.incidents):
        for group in store.aggregate(EVERYTHING, _where(state, part), group_by=_SERIES):
            totals[group.key] += group.totals
    return totals


def _finding(
    store: EventStore,
    state: FleetState,
    series: Mapping[str, str],
    window: Span,
    steps: Sequence[Group],
    baseline: Totals,
) -> Finding:
    totals, limit, usual = _sum(steps), rates.rate_limit(baseline), rates.usual_rate(baseline)
    span = worst_stretch(
        sorted((g.bucket, g.totals.denied - limit * g.totals.decided) for g in steps if g.bucket)
    )
    denials = {name: [value] for name, value in {**series, "decision": "deny"}.items()}
    culprit = find_culprit(store, replace(_where(state, window), equals=denials))
    period = "in 5 minutes" if window.end - window.start == WINDOW else "since the last alert"
    habit = "with no usual rate known yet" if usual is None else f"usually {_percent(usual)}"
    noun = _NOUNS.get(series["type"], "events")
    return Finding(
        signal=SIGNAL,
        key=alert_key(state.fleet),
        severity="page",
        title=f"{totals.denied:,} of {totals.decided:,} {noun} denied {period}, {habit}; "
        f"{culprit.clause}",
        fleet=state.fleet,
        span=span,
        count=totals.denied,
        series=series,
        culprit=culprit.fields,
        figures={
            "denied": totals.denied,
            "decided": totals.decided,
            "usual_rate": usual,
            "rate_limit": limit,
        },
    )


def _where(state: FleetState, span: Span) -> Filter:
    excludes = {"reason": sorted(state.ignored_reasons)} if state.ignored_reasons else {}
    return Filter(span.start, span.end, {"fleet": [state.fleet]}, excludes)


def _sum(groups: Iterable[Group]) -> Totals:
    return sum((group.totals for group in groups), Totals())


def _percent(rate: float) -> str:
    return "under 1%" if 0 < rate < 0.01 else f"{rate:.0%}"
