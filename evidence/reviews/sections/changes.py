"""The deploys of the period."""

from evidence.packs.queries import foreign_fleets
from evidence.reviews.comparison import MAX_LISTED, Comparison, table
from evidence.reviews.format import Highlight, Row, Section
from evidence.reviews.periods import local
from fleet.deploys.models import Deploy
from fleet.deploys.queries import list_deploys
from sandwatch.plurals import counted

_MOST_TOLD = 3


def changes(both: Comparison) -> Section:
    now, before = both.now, both.before
    applied = list_deploys(now.actor, fleet=now.fleet, status=Deploy.Status.APPLIED)
    applied = applied.exclude(fleet__in=foreign_fleets(now.tenant))
    # A release of several deploys leaves a gap between its two periods.
    deploys = list(applied.filter(applied_at__gte=before.span.end, applied_at__lt=now.span.end))
    earlier = applied.filter(applied_at__gte=before.span.start, applied_at__lt=before.span.end)
    rows, told = [], []
    for deploy in deploys:
        # A bundle's hosts and tools may be another tenant's affair.
        what = f"{deploy}" if now.tenant else f"{deploy}: {deploy.summary}"
        path = f"/policies/deploys/{deploy.pk}"
        when = local(deploy.applied_at or deploy.requested_at, now.zone)
        rows.append(Row([what, when, deploy.requested_by, _second_person(deploy)], path))
        told.append(Highlight("changed", f"Deployed {what}", path))
    if len(told) > _MOST_TOLD:
        widened = sum(deploy.widening for deploy in deploys)
        text = f"{len(told):,} deploys, {widened:,} of them widening. The last: {deploys[0]}."
        told = [Highlight("changed", text, "/policies")]
    columns = ["Deploy", "When", "By", "Approved by"]
    mixed = f"The previous period itself holds {counted(earlier.count(), 'deploy')}."
    return Section(
        key="changes",
        title="Policy changes",
        highlights=told,
        tables=[table("deploys", "Deploys", columns, rows, "Nothing was deployed.", MAX_LISTED)],
        caveats=[mixed] if now.fleet and earlier.exists() else [],
    )


def _second_person(deploy: Deploy) -> str:
    if approval := getattr(deploy, "approval", None):
        return str(approval.approver)
    return "Nobody" if deploy.exception else "Not needed"
