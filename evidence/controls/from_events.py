"""Evidence in events: what a boundary stopped, and what probes found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, timedelta
from urllib.parse import urlencode

from evidence.controls.proof import Evidence
from evidence.probes import Probe
from ingest.detectors.findings import NEGATION, Span
from ingest.queries import aggregate_events, page_events
from ingest.store.interface import Filter, Group, total
from ingest.store.outcomes import Outcome
from sandwatch.events import StoredEvent
from sandwatch.policy.decision import TOOL_NOT_ALLOWED
from sandwatch.probes import FAIL, PASS
from trust.actors import Actor

MAX_PROBES_READ = 5000
_HOUR = timedelta(hours=1)
_DECIDED = ["allow", "deny"]

Fields = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Stops:
    """The events in which a boundary did its work, among those that came to it."""

    metric: str
    one: str
    stopped: Fields
    among: Fields
    wanting: str


STOPS = {
    "filesystem": Stops(
        "File accesses denied",
        "A file access was denied",
        {"decision": ["deny"]},
        {"type": ["file_access"], "decision": _DECIDED},
        "no decided file_access events",
    ),
    "network": Stops(
        "Requests denied",
        "A request was denied",
        {"decision": ["deny"]},
        {"type": ["egress"], "decision": _DECIDED},
        "no decided egress events",
    ),
    "syscalls": Stops(
        "System calls blocked",
        "A system call was blocked",
        {"decision": ["deny"]},
        {"type": ["syscall"], "decision": _DECIDED},
        "no decided syscall events",
    ),
    "resources": Stops(
        "Calls stopped at a limit",
        "A call was stopped at a limit",
        {},
        {"type": ["resource_limit"]},
        "no resource_limit events",
    ),
    "tool_scopes": Stops(
        "Calls denied as out of scope",
        "A call was denied as out of scope",
        {"decision": ["deny"], "reason": [TOOL_NOT_ALLOWED]},
        {"type": ["tool_call"], "decision": _DECIDED},
        "no decided tool_call events",
    ),
    "redaction": Stops(
        "Redactions that succeeded",
        "Sensitive data was taken out",
        {"redaction": [Outcome.RUNNER.value, Outcome.SERVER.value]},
        {"redaction": [each.value for each in Outcome]},
        "nothing to redact",
    ),
}


def stops(actor: Actor, span: Span, rule: Stops) -> Evidence:
    among = total(aggregate_events(actor, Filter(span.start, span.end, rule.among))).events
    if not among:
        return Evidence(metric=rule.metric, wanting=rule.wanting)
    where = Filter(span.start, span.end, {**rule.among, **rule.stopped})
    hours = aggregate_events(actor, where, bucket=_HOUR)
    latest = _newest(actor, where, hours[-1:], 1)
    return Evidence(
        metric=rule.metric,
        count=total(hours).events,
        among=among if rule.stopped else None,
        latest=rule.one if latest else "",
        latest_at=latest[0].time if latest else None,
        path=_path(where),
    )


def crossings(actor: Actor, span: Span) -> Evidence:
    metric, named = "Attempts on another tenant denied", {"tenant": [""], "resource_tenant": [""]}
    where = Filter(span.start, span.end, excludes=named)
    pairs = aggregate_events(actor, where, group_by=list(named), bucket=_HOUR)
    if not pairs:
        return Evidence(metric=metric, wanting="no events with tenant and resource_tenant")
    crossed = [group for group in pairs if group.key[0] != group.key[1]]
    totals, latest = total(crossed), []
    for group in [group for group in crossed if group.totals.denied][-1:]:
        pair = {"tenant": group.key[:1], "resource_tenant": group.key[1:], "decision": ["deny"]}
        latest = _newest(actor, replace(where, equals=pair), [group], 1)
    through = totals.events - totals.denied
    return Evidence(
        metric=metric,
        count=totals.denied,
        among=totals.events,
        latest="An attempt on another tenant was denied" if latest else "",
        latest_at=latest[0].time if latest else None,
        path=_path(where),
        faults=(f"Access to another tenant was not denied: {through:,} of {totals.events:,}.",)
        if through
        else (),
    )


def recent_probes(actor: Actor, span: Span) -> list[Probe]:
    """Newest first."""
    where = Filter(span.start, span.end, {"type": ["probe"]})
    hours = aggregate_events(actor, where, bucket=_HOUR)
    return [Probe.of(event) for event in _newest(actor, where, hours, MAX_PROBES_READ)]


def with_probes(evidence: Evidence, probes: list[Probe], span: Span) -> Evidence:
    """A failure stands until that runner passes that probe; an inconclusive result clears none."""
    last: dict[tuple[str, str, str], Probe] = {}
    for probe in probes:
        if probe.result in (PASS, FAIL):
            last.setdefault((probe.fleet, probe.runner, probe.name), probe)
    failed = [
        f"Probe {p.name} failed on runner {p.runner}." for p in last.values() if p.result == FAIL
    ]
    more = [f"And {len(failed) - 3:,} more failures."] if len(failed) > 3 else []
    evidence = replace(evidence, faults=(*evidence.faults, *failed[:3], *more))
    passed = next((probe for probe in probes if probe.result == PASS), None)
    if passed is None or (evidence.latest_at and evidence.latest_at > passed.time):
        return evidence
    how = " (inferred)" if passed.inferred else ""
    return replace(
        evidence,
        latest=f"Probe {passed.name} passed{how} on runner {passed.runner}",
        latest_at=passed.time,
        path=_path(Filter(span.start, span.end, {"type": ["probe"]})),
    )


def _newest(actor: Actor, where: Filter, hours: list[Group], limit: int) -> list[StoredEvent]:
    """Reads only the `hours` that rollups say hold any, as rare events would take a long scan."""
    starts = [group.bucket for group in hours if group.bucket]
    if not (starts and where.start and where.end):
        return []
    narrowed = replace(
        where, start=max(where.start, starts[0]), end=min(where.end, starts[-1] + _HOUR)
    )
    return page_events(actor, narrowed, limit=limit).events


def _path(where: Filter) -> str:
    ends = {"from": where.start, "to": where.end}
    times = {
        name: f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}" for name, time in ends.items() if time
    }
    excludes = {NEGATION + name: values for name, values in where.excludes.items()}
    return f"/events?{urlencode({**times, **where.equals, **excludes}, doseq=True, safe=':')}"
