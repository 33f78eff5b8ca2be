"""Whether OPA runners are held, and which."""

from collections.abc import Sequence

from django.db.models import Exists

from fleet.opa.models import OpaHold
from fleet.runners.models import Lease
from fleet.runners.queries import RunnerSummary, list_runners
from trust.actors import Actor, Right

HELD = "OPA runners are held after a restore, and get no bundle until a person releases them."


def current_hold(actor: Actor) -> OpaHold | None:
    actor.require(Right.VIEW)
    return OpaHold.objects.first()


def held_runners(actor: Actor) -> list[RunnerSummary]:
    """An install that has no OPA runner need not hear of the hold."""
    if not OpaHold.objects.filter(Exists(Lease.objects.filter(is_opa=True))).exists():
        return []
    return [runner for runner in list_runners(actor) if runner.is_opa]


def are_held(askers: Sequence[None]) -> list[bool]:
    """One query answers all the polls that a new state has woken."""
    return [OpaHold.objects.exists()] * len(askers)
