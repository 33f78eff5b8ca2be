"""Whether all runners' events for a grant's span have arrived. Unknown is never complete."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from django.utils import timezone

from fleet.grants.models import Grant
from fleet.grants.sequences import MARGIN, Boot, boots_around
from fleet.runners.models import Runner
from fleet.runners.queries import runners_serving
from ingest.storage import event_store
from ingest.store.interface import Filter
from trust.scope import EVERYTHING, Scope

ArrivalState = Literal["complete", "unknown", "incomplete"]
_Key = tuple[str, str]


@dataclass(frozen=True)
class RunnerArrival:
    fleet: str
    name: str
    state: ArrivalState
    # Why it is not complete, as a sentence.
    detail: str


@dataclass(frozen=True)
class Arrival:
    state: ArrivalState
    # A sentence for the whole.
    summary: str
    runners: list[RunnerArrival]


def arrival(grant: Grant) -> Arrival:
    if not (grant.started_at and grant.ends_at) or timezone.now() < grant.ends_at:
        return Arrival("unknown", "The grant has not ended, so more may come.", [])
    fleets = {"fleet": [grant.fleet]} if grant.fleet else {}
    span = Filter(start=grant.started_at, end=grant.ends_at, equals=fleets)
    after = replace(span, start=grant.ends_at, end=grant.ends_at + MARGIN)
    expected = _expected(grant)
    # One process numbers all its tenants' events together, so gaps show only in the whole.
    boots: dict[_Key, list[Boot]] = defaultdict(list)
    for boot in boots_around(grant.started_at, grant.ends_at, fleets):
        boots[boot.fleet, boot.runner].append(boot)
    keys = {*expected, *(key for key in boots if any(boot.events for boot in boots[key]))}
    if grant.tenant:
        serving = runners_serving(Scope.of([grant.tenant]), fleet=grant.fleet)
        keys &= {(runner.fleet, runner.name) for runner in serving}
        keys |= _senders(span, grant.tenant) | {(fleet, name) for fleet, name, _ in grant.processes}
    dropped, dropped_after = _droppers(span), _droppers(after)
    runners = []
    for key in sorted(keys):
        findings = list(_findings(boots[key], expected.get(key, set())))
        if key in dropped:
            findings.append(("incomplete", "It reported that it had dropped events."))
        elif key in dropped_after:
            findings.append(("unknown", "It reported dropped events afterwards."))
        detail = " ".join(dict.fromkeys(words for _, words in findings))
        runners.append(RunnerArrival(*key, _worst(state for state, _ in findings), detail))
    return _whole(runners)


def _whole(runners: list[RunnerArrival]) -> Arrival:
    if not runners:
        return Arrival("unknown", "No runner is known to have been running in that span.", [])
    state = _worst(runner.state for runner in runners)
    share = f"{sum(runner.state == state for runner in runners)} of {len(runners)} runners"
    summaries = {
        "complete": f"All events have arrived from {share}.",
        "unknown": f"It is not known whether all events have arrived from {share}.",
        "incomplete": f"Events are missing from {share}.",
    }
    return Arrival(state, summaries[state], runners)


def _findings(boots: list[Boot], instances: set[str]) -> Iterable[tuple[ArrivalState, str]]:
    concerned = [boot for boot in boots if boot.in_span or boot.name in instances]
    if len(concerned) < max(len(instances), 1):
        yield "unknown", "One of its processes has sent nothing to judge by."
    for boot in concerned:
        if not boot.numbered:
            yield "unknown", "Its events carry no boot and seq."
            continue
        if boot.has_gap:
            yield "incomplete", "Its sequence numbers have a gap."
        if not boot.start_known:
            yield "unknown", "What it sent just before the span is not known."
        if boot.after is None:
            yield "unknown", "One of its processes has not been heard since."


def _worst(states: Iterable[ArrivalState]) -> ArrivalState:
    found = set(states)
    return (
        "incomplete" if "incomplete" in found else "unknown" if "unknown" in found else "complete"
    )


def _expected(grant: Grant) -> dict[_Key, set[str]]:
    """The runners that were enrolled in the span, each with the processes that it was seen with."""
    passing = Runner.objects.filter(created_at__lt=grant.ends_at, seen_at__gte=grant.started_at)
    if grant.fleet:
        passing = passing.filter(fleet=grant.fleet)
    expected: dict[_Key, set[str]] = {(each.fleet_id, each.name): set() for each in passing}
    for fleet, name, instance in grant.processes:
        expected.setdefault((fleet, name), set()).add(instance)
    return expected


def _droppers(where: Filter) -> set[_Key]:
    reports = {**where.equals, "type": ["other"], "reason": ["events_dropped"]}
    return _senders(replace(where, equals=reports))


def _senders(where: Filter, tenant: str = "") -> set[_Key]:
    scope = Scope.of([tenant]) if tenant else EVERYTHING
    groups = event_store().aggregate(scope, where, group_by=("fleet", "runner", "sender"))
    return {(fleet, runner or sender) for fleet, runner, sender in (g.key for g in groups)}
