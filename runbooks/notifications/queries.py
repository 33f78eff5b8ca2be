from django.db.models import QuerySet

from runbooks.notifications.models import Channel
from trust.actors import Actor, Right


def list_channels(actor: Actor) -> QuerySet[Channel]:
    actor.require(Right.ADMINISTER, tenant="")
    return Channel.objects.order_by("name")
