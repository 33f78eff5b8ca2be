"""Ending grants whose revocation the database has lost."""

from django.utils import timezone

from fleet.grants.actions import end_grant
from fleet.grants.models import Grant
from sandwatch.control.state import State
from trust.actors import Actor

REVOKED_REASON = "A later signed state, of which this console had no record, is without it."


def adopt_revocations(runner: Actor, state: State) -> None:
    """Call it under the state lock. A grant that only the state holds is not adopted."""
    absent = Grant.objects.filter(
        kind=Grant.Kind.SANDBOX,
        fleet__in=("", state.fleet),
        revoked_at=None,
        expires_at__gt=timezone.now(),
    ).exclude(uid__in=[grant.id for grant in state.grants])
    for grant in absent:
        # A revision is no earlier than the time of its issue, in milliseconds.
        if grant.started_at and grant.started_at.timestamp() * 1000 < state.revision:
            end_grant(runner, grant, REVOKED_REASON)
