"""Alerts for runners that cannot load their state, or do not enforce it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from fleet.runners.breaches import record_breaches
from fleet.runners.models import Lease
from fleet.runners.queries import failing_leases
from fleet.states.models import Placement
from fleet.toggles.models import Toggle
from ingest.detectors.findings import Finding, Span
from runbooks.alerts.models import FindingRecord
from runbooks.alerts.raising import report
from runbooks.alerts.recovery import track_recovery
from sandwatch.events import StoredEvent
from sandwatch.plurals import counted

SIGNAL = "runner_health"
_CANNOT_LOAD = f"{SIGNAL}:cannot_load:"
_MOST_NAMED = 3


def fold_enforcement(events: Sequence[StoredEvent]) -> None:
    """One page for each toggle and fleet, since one fault is often in every runner."""
    times: dict[tuple[Toggle, str], list[datetime]] = defaultdict(list)
    for breach, since in record_breaches(events):
        times[breach.toggle, breach.fleet] += [since, breach.last_at]
    for (toggle, fleet), when in times.items():
        calls = dict(toggle.breaches.filter(fleet=fleet).values_list("runner", "calls"))
        total = sum(calls.values())
        allowed = counted(total, "call")
        report(
            Finding(
                signal=SIGNAL,
                key=f"{SIGNAL}:not_enforcing:{toggle.uid}:{fleet}",
                severity="page",
                title=f"{_named(list(calls))} allowed {allowed} after confirming “{toggle}”",
                fleet=fleet,
                tenant=toggle.tenant,
                span=Span(min(when), max(when)),
                count=total,
                series={"fleet": fleet, "decision": "allow"},
                culprit={"runner": max(calls, key=calls.__getitem__)},
            )
        )


def alert_on_load_failures() -> None:
    by_fleet = defaultdict(list)
    for lease in failing_leases():
        by_fleet[lease.runner.fleet_id].append(lease)
    for fleet, leases in by_fleet.items():
        report(_load_failure(fleet, leases))
    for finding in FindingRecord.objects.filter(open=True, key__startswith=_CANNOT_LOAD):
        firing = finding.fleet in by_fleet
        track_recovery(finding.key, firing=firing, calm=not firing)


def _load_failure(fleet: str, leases: Sequence[Lease]) -> Finding:
    latest = max(leases, key=_failed_at)
    names = list({lease.runner.name for lease in leases})
    misses_a_toggle = Placement.objects.filter(
        fleet=fleet,
        lift_revision=None,
        set_revision__gt=min(lease.confirmed_revision for lease in leases),
        toggle__runner__in=["", *names],
    ).exists()
    return Finding(
        signal=SIGNAL,
        key=_CANNOT_LOAD + fleet,
        severity="page" if misses_a_toggle else "ticket",
        title=f"{_named(names)} cannot load the state of fleet {fleet}: {latest.error}",
        fleet=fleet,
        span=Span(_failed_at(latest), _failed_at(latest)),
        count=len(names),
        series={"fleet": fleet},
        culprit={"runner": latest.runner.name},
    )


def _failed_at(lease: Lease) -> datetime:
    return lease.reported_at or timezone.now()


def _named(runners: Sequence[str]) -> str:
    if len(runners) == 1:
        return f"Runner {runners[0]}"
    more = len(runners) - _MOST_NAMED
    listed = ", ".join(sorted(runners)[:_MOST_NAMED])
    return f"Runners {listed} and {more:,} more" if more > 0 else f"Runners {listed}"
