"""Deploying without an approver: under a grant that one holds, or by declaring an emergency."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.http import HttpRequest

from console.pages.forms import typed, whole_number
from fleet.grants.actions import request_grant
from fleet.grants.models import Grant
from fleet.grants.queries import deploy_grant
from trust.actors import Actor

EMERGENCY_MINUTES = 15


def held_grant(actor: Actor, fleets: Sequence[str]) -> Grant | None:
    return deploy_grant(actor, _covering(fleets))


@contextmanager
def chosen_grant(request: HttpRequest, actor: Actor, fleets: Sequence[str]) -> Iterator[int | None]:
    """The id of the grant that the pressed button stands for; None to ask for approval."""
    if "emergency" not in request.POST:
        yield whole_number(request.POST, "grant")
        return
    # Nobody is paged for a deploy that is then refused.
    with transaction.atomic():
        grant, _ = request_grant(
            actor,
            kind=Grant.Kind.DEPLOY,
            reason=typed(request, "reason"),
            minutes=EMERGENCY_MINUTES,
            fleet=_covering(fleets),
            emergency=True,
            alert_id=whole_number(request.GET, "alert"),
        )
        yield grant.pk


def _covering(fleets: Sequence[str]) -> str:
    """A grant is for one fleet or for all."""
    return fleets[0] if len(fleets) == 1 else ""
