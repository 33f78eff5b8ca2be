"""Reviews and their records, within what the actor may see.

A review of every tenant is only for people of every tenant.
"""

import hashlib
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from django.db.models import Q, QuerySet

from evidence.reviews.format import FORMAT, Item, Note, Record, read_record, to_json
from evidence.reviews.models import ActionItem, Review, Schedule
from trust.actors import Actor, Right
from trust.errors import Conflict, NotFound

Shape = TypeVar("Shape")


def list_reviews(actor: Actor) -> QuerySet[Review]:
    """Newest first."""
    actor.require(Right.VIEW)
    return Review.objects.filter(**actor.scope.lookup()).order_by("-id")


def get_review(actor: Actor, review_id: int, *, lock: bool = False) -> Review:
    reviews = list_reviews(actor).filter(pk=review_id)
    if review := (reviews.select_for_update() if lock else reviews).first():
        return review
    raise NotFound(f"There is no review {review_id}.")


def signed_reviews(actor: Actor, start: datetime, end: datetime) -> QuerySet[Review]:
    """Those that cover any of the period or were signed in it, oldest first.

    Each has its exact JSON in `frozen`; `documents` makes Markdown and PDF of its `record_of`.
    """
    bearing = Q(start__lt=end, end__gt=start) | Q(signed_at__gte=start, signed_at__lt=end)
    return list_reviews(actor).filter(bearing, signed_at__isnull=False).order_by("start", "id")


def record_of(review: Review) -> Record:
    """As it was signed or, before that, as it stands."""
    if review.frozen:
        return read_record(review.frozen)
    if (figures := review.figures) is None:
        raise Conflict("This review is still being counted.")
    carried = Q(review__end__lte=review.end) & (Q(closed_at=None) | Q(closed_at__gte=review.start))
    items = ActionItem.objects.filter(Q(review=review) | carried, tenant=review.tenant)
    copied = set(Record.__struct_fields__) - {"format", "figures", "notes", "items"}
    return Record(
        format=FORMAT,
        figures=figures,
        notes=[_as(Note, note) for note in review.notes.order_by("id")],
        items=[_as(Item, item) for item in items.order_by("id")],
        **{name: getattr(review, name) for name in copied},
    )


def digest_of(record: Record) -> str:
    """Names what a reviewer has read, so that they sign nothing else."""
    return hashlib.sha256(to_json(record).encode()).hexdigest()


def latest_gates(actor: Actor) -> dict[str, Review]:
    """By control, the last review that picked it to tighten."""
    picked = list_reviews(actor).exclude(gate_json="").defer("figures_json", "frozen")
    return {gate.control: review for review in picked.order_by("end") if (gate := review.gate)}


def list_items(actor: Actor, *, open: bool | None = None) -> QuerySet[ActionItem]:
    """Newest first."""
    actor.require(Right.VIEW)
    items = ActionItem.objects.filter(**actor.scope.lookup()).order_by("-id")
    return items if open is None else items.filter(closed_at__isnull=open)


def current_schedule() -> Schedule:
    return Schedule.objects.first() or Schedule(pk=1)


def _as(shape: type[Shape], row: Any) -> Shape:
    return msgspec.convert(row, shape, from_attributes=True)
