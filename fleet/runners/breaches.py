"""Holding runners to their word: calls that they allowed against toggles they had confirmed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import msgspec
from django.db.models import Min, Q

from fleet.runners.models import Breach, Lease, Receipt
from fleet.states.models import Placement
from fleet.toggles.kinds import KINDS, Kind
from sandwatch.control.state import Restriction
from sandwatch.events import StoredEvent
from sandwatch.policy.calls import Call, call_from_event
from sandwatch.policy.toggles import refuses

# A runner's clock is not ours, and it stamps an event a moment after it decides.
SKEW = timedelta(seconds=2)
# An event that names an earlier revision was decided earlier, unless it is this much later.
STUCK_AFTER = timedelta(minutes=1)

_ABSOLUTE = [kind for kind, spec in KINDS.items() if spec.absolute and spec.reaches_runners]
# How the `policy` of an OPA decision names the revision of our bundle.
_OPA_REVISION = re.compile(r"(?:^|,)sandwatch@([0-9]{1,15})(?:,|$)")


@dataclass(frozen=True)
class _Allowed:
    call: Call
    revision: int | None
    # It cannot have been decided after it arrived, whatever the runner's clock says.
    latest: datetime


def record_breaches(events: Sequence[StoredEvent]) -> list[tuple[Breach, datetime]]:
    """Return the breaches that these events add to, each with the time of its first new call."""
    allowed = [event for event in events if event.decision == "allow"]
    if not allowed:
        return []
    placements = Placement.objects.select_related("toggle").filter(
        Q(toggle__lifted_at=None) | Q(toggle__lifted_at__gt=min(e.time for e in allowed)),
        fleet__in={event.fleet for event in allowed},
        toggle__kind__in=_ABSOLUTE,
    )
    if not placements:
        return []
    calls = defaultdict(list)
    for event in allowed:
        if judged := _allowed(event):
            calls[event.fleet].append(judged)
    return [found for each in placements for found in _record(each, calls[each.fleet_id])]


def _allowed(event: StoredEvent) -> _Allowed | None:
    revision = event.revision
    if event.source == "opa":
        named = _OPA_REVISION.search(event.policy)
        revision = int(named[1]) if named else None
        if isinstance(given := event.attributes.get("input"), dict):
            event = msgspec.structs.replace(event, attributes=given)
    call = call_from_event(event)
    if call is None or not call.runner:
        return None
    # Judged a little late, so that a call on the brink of an expiry is not held against it.
    late = replace(call, time=call.time + SKEW)
    return _Allowed(late, revision, min(event.time, event.received_at))


def _record(placement: Placement, calls: Sequence[_Allowed]) -> list[tuple[Breach, datetime]]:
    restriction, fleet = placement.toggle.restriction, placement.fleet_id
    suspects = [each for each in calls if _clearly_refused(restriction, each.call)]
    if not suspects:
        return []
    names = {each.call.runner for each in suspects}
    receipts = Receipt.objects.filter(toggle=placement.toggle, lift=False, fleet=fleet)
    # While one of its processes has yet to confirm, the runner as a whole has not.
    behind = Lease.objects.filter(
        runner__fleet=fleet, runner__name__in=names, confirmed_revision__lt=placement.set_revision
    )
    receipts = receipts.filter(runner__in=names).exclude(runner__in=behind.values("runner__name"))
    confirmed = dict(receipts.values_list("runner").annotate(Min("created_at")))
    times = defaultdict(list)
    for each in suspects:
        runner = each.call.runner
        if runner in confirmed and _was_bound(each, placement, confirmed[runner]):
            times[runner].append(each.latest)
    return [(_add(placement, runner, when), min(when)) for runner, when in times.items()]


def _clearly_refused(toggle: Restriction, call: Call) -> bool:
    """Runners refuse in doubt, but what an event leaves out or redacts is no proof against one."""
    if toggle.kind == Kind.BLOCK_DESTINATION and call.address is None:
        return False
    if toggle.kind == Kind.RESTRICT_TOOL and not call.role:
        return False
    return refuses(toggle, call)


def _was_bound(allowed: _Allowed, placement: Placement, confirmed_at: datetime) -> bool:
    revision, lifted_at = allowed.revision, placement.toggle.lifted_at
    if lifted_at and allowed.call.time >= lifted_at:
        return False
    if not revision:
        return allowed.latest >= confirmed_at + SKEW
    if revision < placement.set_revision:
        return allowed.latest >= confirmed_at + STUCK_AFTER
    held = placement.lift_revision is None or revision < placement.lift_revision
    # A call that is reported late may carry the revision of its report.
    return held and allowed.latest >= confirmed_at


def _add(placement: Placement, runner: str, times: Sequence[datetime]) -> Breach:
    breach, _ = Breach.objects.get_or_create(
        toggle=placement.toggle,
        fleet=placement.fleet_id,
        runner=runner,
        defaults={"first_at": min(times), "last_at": max(times)},
    )
    breach.calls += len(times)
    breach.first_at, breach.last_at = min(breach.first_at, *times), max(breach.last_at, *times)
    breach.save()
    return breach
