from django.db.models import QuerySet

from evidence.retention.models import Hold, Retention
from trust.actors import Actor, Right


def current_retention() -> Retention:
    return Retention.objects.first() or Retention(pk=1)


def get_retention(actor: Actor) -> Retention:
    actor.require(Right.READ_AUDIT)
    return current_retention()


def list_holds(actor: Actor) -> QuerySet[Hold]:
    """Newest first."""
    actor.require(Right.READ_AUDIT)
    return Hold.objects.filter(**actor.scope.lookup()).order_by("-id")


def holds_in_force() -> list[Hold]:
    return list(Hold.objects.filter(released_at=None))
