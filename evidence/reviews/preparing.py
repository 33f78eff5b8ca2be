"""The worker's part: counting the reviews that are due."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evidence.reviews.announcing import announce_review
from evidence.reviews.format import to_json
from evidence.reviews.measuring import measure
from evidence.reviews.models import Review
from trust.errors import Refused

logger = logging.getLogger(__name__)

# After this long another worker takes over, which is also when a count that failed is tried again.
CLAIM = timedelta(minutes=10)


def count_due_reviews() -> None:
    count_reviews(Review.objects.filter(due_at__lte=timezone.now()))


def count_reviews(due: QuerySet[Review]) -> None:
    for review in due.order_by("end", "id"):
        claim = timezone.now() + CLAIM
        if not Review.objects.filter(pk=review.pk, due_at=review.due_at).update(due_at=claim):
            continue
        # Empty once someone has asked for a newer count.
        claimed = Review.objects.filter(pk=review.pk, due_at=claim)
        try:
            figures = to_json(measure(review))
        except Exception as error:  # One review's fault must not hold up the others.
            logger.exception("Review %s could not be counted", review.pk)
            claimed.update(
                error=str(error) if isinstance(error, Refused) else "See the server's log."
            )
            continue
        is_news = not review.figures_json and review.kind != Review.Kind.ON_DEMAND
        with transaction.atomic():
            if claimed.update(figures_json=figures, due_at=None, error="") and is_news:
                review.refresh_from_db()
                announce_review(review)
