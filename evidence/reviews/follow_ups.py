"""Reviewers' notes and action items."""

from datetime import date

from django.db import transaction
from django.utils import timezone

from evidence.reviews.actions import audit, unsigned
from evidence.reviews.models import ActionItem, ReviewNote
from evidence.reviews.queries import list_items
from trust.actors import Actor, Right
from trust.errors import Invalid, NotFound
from trust.people.models import User
from trust.text import redacted_note


@transaction.atomic
def add_note(actor: Actor, review_id: int, *, text: str) -> ReviewNote:
    review = unsigned(actor, review_id)
    note = review.notes.create(author=actor.label, text=_written("note", text))
    audit(actor, "noted", review, note=note.text)
    return note


@transaction.atomic
def add_item(
    actor: Actor, review_id: int, *, text: str, owner: str, due: date | None = None
) -> ActionItem:
    review = unsigned(actor, review_id)
    text = _written("action item", text)
    if owner not in possible_owners(review.tenant):
        raise Invalid(
            "The owner must be an active responder, approver or admin who can see this review."
        )
    item = review.items.create(
        tenant=review.tenant, text=text, owner=owner, due=due, created_by=actor.label
    )
    audit(actor, "item_added", review, item=item.pk, text=text, owner=owner, due=due)
    return item


@transaction.atomic
def close_item(actor: Actor, item_id: int) -> ActionItem:
    """Reviews that are signed already go on showing it as it was."""
    actor.require(Right.REVIEW)
    item = list_items(actor).select_for_update().filter(pk=item_id).first()
    if item is None:
        raise NotFound(f"There is no action item {item_id}.")
    if item.closed_at is None:
        item.closed_by, item.closed_at = actor.label, timezone.now()
        item.save()
        audit(actor, "item_closed", item.review, item=item.pk, text=item.text)
    return item


def possible_owners(tenant: str) -> list[str]:
    """Those who could close the item."""
    people = User.objects.filter(is_active=True, automation=False).order_by("name")
    actors = (person.actor for person in people)
    return [each.name for each in actors if each.may(Right.REVIEW) and each.scope.covers(tenant)]


def _written(what: str, text: str) -> str:
    if not (text := redacted_note(what, text)):
        raise Invalid(f"The {what} is empty.")
    return text
