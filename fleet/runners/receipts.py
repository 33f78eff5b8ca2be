"""Turning confirmed revisions into each toggle's record of who confirmed it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from fleet.runners.models import Lease, Receipt
from fleet.runners.remarks import kept_remark
from fleet.states.models import Placement
from sandwatch.control.messages import Confirmation
from trust.scope import Scope


@dataclass(frozen=True)
class Advance:
    """A process has gone from revision `previous` to the one that it confirms."""

    lease: Lease
    previous: int
    confirmation: Confirmation


def write_receipts(advances: Sequence[Advance]) -> None:
    if not advances:
        return
    changed = Placement.objects.select_related("toggle").filter(
        Q(lift_revision=None)
        | Q(
            lift_revision__gt=min(advance.previous for advance in advances),
            toggle__lifted_at__gte=min(advance.lease.runner.created_at for advance in advances),
        ),
        fleet__in={advance.lease.runner.fleet_id for advance in advances},
    )
    placements = defaultdict(list)
    for placement in changed:
        placements[placement.fleet_id].append(placement)
    receipts = [
        receipt
        for advance in advances
        for placement in placements[advance.lease.runner.fleet_id]
        if (receipt := _receipt(advance, placement))
    ]
    Receipt.objects.bulk_create(receipts, ignore_conflicts=True)


def _receipt(advance: Advance, placement: Placement) -> Receipt | None:
    lease, toggle, revision = advance.lease, placement.toggle, advance.confirmation.revision
    runner = lease.runner
    lift_revision = placement.lift_revision
    lift = lift_revision is not None and lift_revision <= revision
    changed_in = lift_revision if lift and lift_revision else placement.set_revision
    concerned = (
        not lease.gap(toggle)
        and toggle.runner in ("", runner.name)
        and (not toggle.tenant or Scope.of(runner.tenants).covers(toggle.tenant))
        and (not toggle.lifted or runner.created_at <= toggle.changed_at)
    )
    if not (concerned and advance.previous < changed_in <= revision):
        return None
    cut = "" if lift else advance.confirmation.cut.get(toggle.uid, "")
    return Receipt(
        toggle=toggle,
        lift=lift,
        fleet=runner.fleet_id,
        runner=runner.name,
        instance=cut and lease.instance,
        cut=cut and kept_remark(cut),
    )
