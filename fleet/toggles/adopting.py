"""Taking back the toggles of a signed state that the database has lost."""

from collections.abc import Sequence

from fleet.states.issuing import issue_for
from fleet.toggles.actions import put_in_force, record_toggle
from fleet.toggles.models import IDENTITY, Toggle
from sandwatch.control.state import Restriction
from trust.actors import Actor

ADOPTED_REASON = "Adopted from a signed state of which this console had no record."


def adopt_toggles(runner: Actor, restrictions: Sequence[Restriction]) -> None:
    """Call it under the lock on states. No lifted or expired toggle is set again."""
    known = Toggle.objects.in_bulk([each.id for each in restrictions], field_name="uid")
    adopted = []
    for restriction in restrictions:
        terms = {name: getattr(restriction, name) for name in IDENTITY}
        toggle = Toggle(
            **terms | {"roles": list(restriction.roles)},
            uid=restriction.id,
            started_before=restriction.started_before,
            expires_at=restriction.expires_at,
            reason=ADOPTED_REASON,
            created_by=runner.label,
        )
        if toggle.uid not in known and toggle.in_force and put_in_force(runner, toggle) is toggle:
            adopted.append(toggle)
            record_toggle(runner, "toggle.adopted", toggle, toggle.reason)
    issue_for(adopted)
