"""What a toggle would have touched in the last hour."""

import time
from dataclasses import dataclass, replace
from datetime import timedelta

from django.utils import timezone

from fleet.runners.queries import count_live
from fleet.toggles.models import SCOPES, Toggle
from ingest.storage import event_store
from ingest.store.interface import Filter
from sandwatch.policy.hosts import is_targeted, parse_destination
from trust.scope import Scope

REACH_SPAN = timedelta(hours=1)
# No rollup knows sessions, so a reach scans events, and live pages ask for it again and again.
# An answer that was slow to find is reused for this many times as long as it took.
REUSE_FACTOR = 20
SLOW_SECONDS = 0.1
LONGEST_REUSE_SECONDS = 60


@dataclass(frozen=True)
class Reach:
    # Live now.
    runners: int
    # In the last hour.
    calls: int
    sessions: int
    tenants: int


_reused: dict[tuple[Scope, str], tuple[float, Reach]] = {}


def measure_reach(scope: Scope, toggle: Toggle) -> Reach:
    if not toggle.reaches_runners:
        return Reach(0, 0, 0, 0)
    key, started = (scope, toggle.identity_digest()), time.monotonic()
    for old, (until, _) in list(_reused.items()):
        if until < started:
            _reused.pop(old, None)
    if kept := _reused.get(key):
        found = kept[1]
    else:
        found = _scan(scope, toggle)
        if (took := time.monotonic() - started) > SLOW_SECONDS:
            _reused[key] = started + min(took * REUSE_FACTOR, LONGEST_REUSE_SECONDS), found
    return replace(found, runners=count_live(scope, fleet=toggle.fleet, name=toggle.runner))


def _scan(scope: Scope, toggle: Toggle) -> Reach:
    spec = toggle.spec
    fields = {name: getattr(toggle, name) for name in (*SCOPES, "session", "user")}
    if spec.target_holds == "tool":
        fields["tool"] = toggle.target
    excludes = {"role": toggle.roles} if toggle.roles else {}
    if spec.egress_only:
        excludes["destination"] = [""]
    where = Filter(
        start=timezone.now() - REACH_SPAN,
        equals={"type": spec.event_types} | {name: [v] for name, v in fields.items() if v},
        excludes=excludes,
    )
    host = toggle.target if spec.target_holds == "host" else ""
    group_by = ("tenant", "session", "destination") if host else ("tenant", "session")
    groups = event_store().aggregate(scope, where, group_by=group_by)
    if host:
        named = {group.key[2] for group in groups}
        hit = {name for name in named if is_targeted(parse_destination(name), host)}
        groups = [group for group in groups if group.key[2] in hit]
    return Reach(
        runners=0,
        calls=sum(group.totals.events for group in groups),
        sessions=len({group.key[:2] for group in groups if group.key[1]}),
        tenants=len({group.key[0] for group in groups} - {""}),
    )
