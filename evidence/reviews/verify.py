"""Comparing signed reviews with what the audit log says was signed."""

from evidence.reviews.format import read_record
from evidence.reviews.models import Review
from trust.audit.expiry import expired_before
from trust.audit.models import AuditEntry
from trust.audit.queries import details_of, every_entry
from trust.scope import EVERYTHING, Scope

# The row has these beside its record, to be listed and chosen by.
_COPIED = ("id", "kind", "title", "tenant", "fleet", "start", "end", "signed_by", "signed_at")


def was_altered(review: Review) -> bool:
    return _differs(review, _signed_hashes(EVERYTHING).get(review.pk))


def altered_reviews(scope: Scope) -> list[int]:
    """With those that were signed and are gone."""
    hashes, altered = _signed_hashes(scope), []
    for review in Review.objects.filter(**scope.lookup()).defer("figures_json").iterator(10):
        if _differs(review, hashes.pop(review.pk, None)):
            altered.append(review.pk)
    # One that was signed while the rows were read is no fault, and is sound on a second look.
    again = Review.objects.filter(pk__in=altered)
    return sorted([*hashes, *(review.pk for review in again if was_altered(review))])


def _signed_hashes(scope: Scope) -> dict[int, str]:
    signings = AuditEntry.objects.filter(action="review.signed", **scope.lookup())
    said = (details_of(entry) for entry in every_entry(signings))
    return {each["id"]: each["sha256"] for each in said if {"id", "sha256"} <= each.keys()}


def _differs(review: Review, logged: str | None) -> bool:
    if logged is None:
        if review.signed_at is None:
            return bool(review.frozen)
        limit = expired_before()
        return limit is None or review.signed_at >= limit
    if logged != review.sha256:
        return True
    record = read_record(review.frozen)
    return any(getattr(review, name) != getattr(record, name) for name in _COPIED)
