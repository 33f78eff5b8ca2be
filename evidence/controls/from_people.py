"""Evidence in what people did: approvals, and reviews of break-glass."""

from datetime import timedelta

from django.db.models import Q

from evidence.controls.proof import Evidence
from fleet.deploys.models import Approval, Deploy
from fleet.deploys.queries import list_deploys
from fleet.grants.queries import list_grants
from fleet.reviews.models import ExceptionRecord
from ingest.detectors.findings import Span
from trust.actors import Actor

# What one person did alone counts against the control once nobody has looked at it for so long.
OVERDUE = timedelta(days=7)


def approvals(actor: Actor, span: Span) -> Evidence:
    applied = list_deploys(actor, status=Deploy.Status.APPLIED)
    gated = applied.filter(Q(approval__isnull=False) | Q(exception__isnull=False))
    recent = gated.filter(applied_at__gte=span.start, applied_at__lt=span.end)
    approved = Approval.objects.filter(deploy__in=recent.values("id")).order_by("created_at")
    latest = approved.last()
    return Evidence(
        metric="Widenings approved beforehand",
        count=approved.count() if recent.exists() else None,
        among=recent.count() or None,
        wanting="" if recent.exists() else "nothing was widened",
        latest=f"{latest.approver} approved deploy {latest.deploy_id}" if latest else "",
        latest_at=latest.created_at if latest else None,
        path=f"/policies/deploys/{latest.deploy_id}" if latest else "",
        faults=_overdue(Q(deploy__in=gated.values("id")), span, "Widenings made alone"),
    )


def break_glass(actor: Actor, span: Span) -> Evidence:
    grants = list_grants(actor)
    recent = grants.filter(started_at__gte=span.start, started_at__lt=span.end)
    reviewed = recent.filter(exception__reviewed_at__lt=span.end).order_by("exception__reviewed_at")
    latest = reviewed.last()
    review = latest.exception if latest else None
    return Evidence(
        metric="Grants reviewed afterwards",
        count=reviewed.count() if recent.exists() else None,
        among=recent.count() or None,
        wanting="" if recent.exists() else "no grant was used",
        latest=f"{review.reviewed_by} reviewed grant {latest.pk}" if latest and review else "",
        latest_at=review.reviewed_at if review else None,
        path=f"/break-glass/{latest.pk}" if latest else "",
        faults=_overdue(Q(grant__in=grants.values("id")), span, "Grants"),
    )


def _overdue(own: Q, span: Span, what: str) -> tuple[str, ...]:
    waiting = ExceptionRecord.objects.filter(own, reviewable_at__lt=span.end - OVERDUE)
    number = waiting.exclude(reviewed_at__lt=span.end).count()
    return (
        (f"{what} that nobody has reviewed in {OVERDUE.days} days: {number:,}.",) if number else ()
    )
