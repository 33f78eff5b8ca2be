"""Fleets, with the version and mode in force in each."""

from django.db.models import F, QuerySet
from django.utils import timezone

from fleet.runners.models import Lease
from fleet.states.models import Fleet
from trust.actors import DEFAULT_FLEET, Actor, Right
from trust.errors import NotFound
from trust.text import checked_name
from trust.tokens.models import Token


def list_fleets(actor: Actor) -> QuerySet[Fleet]:
    """By name. Each has its `version` (None before its first deploy) and `mode`."""
    actor.require(Right.VIEW)
    return Fleet.objects.select_related("version").defer("signed").order_by("name")


def get_fleet(actor: Actor, name: str) -> Fleet:
    actor.require(Right.VIEW)
    return known_fleet(name)


def known_fleet(name: str) -> Fleet:
    """A fleet that only a token names so far comes unsaved, so that policy can precede runners.

    Any other name is refused: a change to a misspelt fleet would be accepted and reach nobody.
    """
    if fleet := Fleet.objects.filter(name=checked_name("fleet", name)).first():
        return fleet
    if name == DEFAULT_FLEET or Token.objects.filter(fleet=name, revoked_at=None).exists():
        return Fleet(name=name)
    raise NotFound(f"There is no fleet {name}; one appears with its first runner token.")


def is_spreading() -> bool:
    """Whether a state was issued a moment ago, and some runner has yet to confirm it."""
    # A revision is the time of its issue, in milliseconds, unless an earlier one was later still.
    now = int(timezone.now().timestamp() * 1000)
    return Lease.objects.filter(
        runner__fleet__revision__range=(now - 1000, now + 1000),
        confirmed_revision__lt=F("runner__fleet__revision"),
    ).exists()
