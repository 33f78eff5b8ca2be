"""Exceptions, and who may review them."""

from django.db.models import QuerySet
from django.utils import timezone

from fleet.reviews.models import ExceptionRecord
from fleet.reviews.second import refusal_of, require_second_person
from trust.actors import Actor, Right
from trust.errors import Conflict, NotFound
from trust.people.invitations import Sponsors


def list_exceptions(
    actor: Actor, *, open: bool | None = None, kind: str = ""
) -> QuerySet[ExceptionRecord]:
    """Newest first."""
    actor.require(Right.VIEW)
    rows = ExceptionRecord.objects.filter(**actor.scope.lookup()).order_by("-id")
    if open is not None:
        rows = rows.filter(reviewed_at__isnull=open)
    return rows.filter(kind=kind) if kind else rows


def get_exception(actor: Actor, id: int) -> ExceptionRecord:
    if exception := list_exceptions(actor).filter(pk=id).first():
        return exception
    raise NotFound(f"There is no exception {id}.")


def require_reviewer(
    actor: Actor, exception: ExceptionRecord, sponsors: Sponsors | None = None
) -> None:
    require_second_person(
        actor,
        [exception.actor, *exception.involved],
        tenant=exception.tenant,
        sponsors=sponsors,
        refusal="had a part in this, so someone else must review it",
    )
    if timezone.now() < exception.reviewable_at:
        raise Conflict("This grant is still in force; review it once it has ended.")


def why_not_review(
    actor: Actor, exception: ExceptionRecord, sponsors: Sponsors | None = None
) -> str:
    """Why the actor cannot review it now; "" if they can."""
    return refusal_of(lambda: require_reviewer(actor, exception, sponsors))
