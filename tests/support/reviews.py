"""Reviews in a line each."""

from datetime import timedelta

from django.utils import timezone

from evidence.reviews.actions import pick_gate, request_review, sign_off
from evidence.reviews.preparing import count_due_reviews
from evidence.reviews.queries import digest_of, record_of
from tests.support.policy import RESPONDER

GATE = {
    "control": "tool_scopes",
    "change": "Take shell away from analysts",
    "metric": "deny_rate",
    "bound": "at_most",
    "target": 0.1,
}


def counted(start=None, end=None, by=RESPONDER, **terms):
    """Of the last day, unless told otherwise."""
    end = end or timezone.now()
    review = request_review(by, start=start or end - timedelta(days=1), end=end, **terms)
    return refreshed(review)


def refreshed(review):
    count_due_reviews()
    review.refresh_from_db()
    assert review.error == ""
    return review


def signed(review, by=RESPONDER, **gate):
    review = pick_gate(by, review.pk, **GATE | gate)
    return sign_off(by, review.pk, digest=digest_of(record_of(review)))


def rows_of(review, key):
    tables = (table for section in review.figures.sections for table in section.tables)
    return [row.cells for row in next(table for table in tables if table.key == key).rows]
