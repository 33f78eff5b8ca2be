"""Asking for a review, picking its gate, signing it off and sharing it."""

from datetime import UTC, datetime, timedelta
from math import isfinite

from django.db import transaction
from django.utils import timezone
from msgspec.structs import replace

from evidence.controls.boundaries import known_boundary
from evidence.reviews import periods
from evidence.reviews.announcing import announce_review
from evidence.reviews.format import Bound, Gate, Value, to_json
from evidence.reviews.models import Review
from evidence.reviews.queries import current_schedule, digest_of, get_review, record_of
from evidence.reviews.sentences import aim_of
from ingest.detectors.findings import Span
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Conflict, Forbidden, Invalid
from trust.people.queries import is_person
from trust.text import redacted_note

LONGEST = timedelta(days=400)
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)


@transaction.atomic
def request_review(
    actor: Actor, *, start: datetime, end: datetime, tenant: str = "", zone: str = ""
) -> Review:
    """A worker counts it. An end that is still to come stands for now."""
    tenant = redacted_note("tenant", tenant)
    actor.require(Right.REVIEW, tenant=tenant)
    local = periods.checked_zone(zone or current_schedule().zone)
    end = min(end, timezone.now())
    if not _EARLIEST <= start < end:
        raise Invalid("The period must start in the past, since 2000, and before it ends.")
    span = Span(start.astimezone(UTC), end.astimezone(UTC))
    if span.end - span.start > LONGEST:
        raise Invalid(f"A review covers at most {LONGEST.days} days.")
    whose = f"Tenant {tenant}" if tenant else "Review"
    title = f"{whose}, {periods.dates(span, local)}"
    terms = {"kind": Review.Kind.ON_DEMAND, "title": title, "tenant": tenant, "zone": local.key}
    return open_review(actor, span, periods.previous(span, local), **terms)


def open_review(actor: Actor, span: Span, before: Span, **terms: object) -> Review:
    review = Review.objects.create(
        start=span.start,
        end=span.end,
        previous_start=before.start,
        previous_end=before.end,
        created_by=actor.label,
        **terms,
    )
    audit(actor, "opened", review, start=span.start, end=span.end)
    return review


@transaction.atomic
def recount(actor: Actor, review_id: int) -> Review:
    """Take in what has arrived, or been resolved, since it was counted."""
    review = unsigned(actor, review_id)
    review.due_at = timezone.now()
    review.save(update_fields=["due_at"])
    audit(actor, "recounted", review)
    return review


@transaction.atomic
def pick_gate(
    actor: Actor,
    review_id: int,
    *,
    control: str,
    change: str,
    metric: str,
    bound: Bound,
    target: float,
) -> Review:
    """It replaces any picked before. `target` is in the metric's unit; a rate is from 0 to 1."""
    review = unsigned(actor, review_id)
    boundary = known_boundary(control)
    if not (change := redacted_note("change", change)):
        raise Invalid("Say what will be tightened.")
    if not (proof := record_of(review).figures.metrics.get(metric)):
        raise Invalid("The metric is not one of this review's.")
    if not (isfinite(target) and 0 <= target <= (1 if proof.now.unit == "rate" else 10**18)):
        raise Invalid("A target is a number from 0 up, and for a rate no more than 100%.")
    gate = Gate(
        control=boundary.key,
        control_label=boundary.label,
        change=change,
        metric=proof.key,
        metric_label=proof.label,
        baseline=proof.now,
        bound=bound,
        target=Value(proof.now.unit, target),
        picked_by=actor.label,
    )
    review.gate_json = to_json(gate)
    review.save(update_fields=["gate_json"])
    later = Review.objects.filter(tenant=review.tenant, end__gt=review.end, signed_at=None)
    later.update(due_at=timezone.now())
    audit(actor, "gate_picked", review, control=boundary.key, change=change, aim=aim_of(gate))
    return review


@transaction.atomic
def sign_off(actor: Actor, review_id: int, *, digest: str) -> Review:
    """Freeze it. `digest` is that of the record which the signer read."""
    review = unsigned(actor, review_id)
    if not is_person(actor):
        raise Forbidden("Only a person signs off a review.")
    if review.due_at:
        raise Conflict("This review is being counted; read it again once that is done.")
    read = record_of(review)
    if read.gate is None:
        raise Conflict("Pick one gate to tighten before signing off.")
    if digest != digest_of(read):
        raise Conflict("This review has changed since you opened it. Read it again, then sign.")
    review.signed_by, review.signed_at = actor.label, timezone.now()
    review.frozen = to_json(replace(read, signed_by=review.signed_by, signed_at=review.signed_at))
    review.save()
    audit(actor, "signed", review, format=read.format, sha256=review.sha256)
    return review


@transaction.atomic
def share(actor: Actor, review_id: int) -> Review:
    """Send its opening and its link to the channels that take the topic `reviews`."""
    actor.require(Right.REVIEW)
    review = get_review(actor, review_id)
    if not announce_review(review):
        raise Conflict("No channel takes the topic `reviews` for this review.")
    audit(actor, "shared", review)
    return review


def unsigned(actor: Actor, review_id: int) -> Review:
    """Locked, so that nothing slips in beside a sign-off."""
    actor.require(Right.REVIEW)
    review = get_review(actor, review_id, lock=True)
    if review.signed_at:
        raise Conflict(f"{review.signed_by} has signed this review off, so it no longer changes.")
    return review


def audit(actor: Actor, verb: str, review: Review, **details: object) -> None:
    record(actor, f"review.{verb}", review.title, tenant=review.tenant, id=review.pk, **details)
