"""Taking back restrictions that the database has lost, as after a restore from backup."""

import logging

from fleet.deploys.adopting import adopt_policy
from fleet.grants.adopting import adopt_revocations
from fleet.states.issuing import issue, lock_states
from fleet.states.models import Fleet, KnownState
from fleet.toggles.adopting import adopt_toggles
from fleet.toggles.models import Toggle
from sandwatch.control.state import StateRefused, VerifiedState, verify_state
from sandwatch.signatures import Signed
from trust import keys
from trust.actors import Actor
from trust.audit.log import record
from trust.errors import Conflict

logger = logging.getLogger(__name__)


def adopt_if_unknown(runner: Actor, signed: Signed) -> None:
    """Adoption only narrows: nothing is lifted, and no lifted toggle is set again."""
    try:
        presented = verify_state(signed, root_hash=keys.root_hash(), fleet=runner.fleet)
    except StateRefused as error:
        logger.warning("%s presented a state that was ignored: %s", runner.label, error)
        return
    known = KnownState.objects.filter(hash=presented.hash)
    if known.exists():
        return
    lock_states()
    if not known.exists():
        _adopt(runner, presented)


def _adopt(runner: Actor, presented: VerifiedState) -> None:
    state = presented.state
    unknown_kinds = {toggle.kind for toggle in state.toggles} - {*Toggle.Kind.values}
    if presented.unknown_fields or presented.policy_error or unknown_kinds:
        # The next state would silently take these restrictions off the runner.
        raise Conflict("This runner holds a state from a later Sandwatch; upgrade the console.")
    adopt_toggles(runner, state.toggles)
    adopt_policy(runner, state)
    adopt_revocations(runner, state)
    fleet = Fleet.objects.get(name=state.fleet)
    if fleet.revision <= state.revision:
        # The runner would refuse anything lower.
        fleet.revision = state.revision
        issue(fleet)
    KnownState.objects.create(
        hash=presented.hash, fleet=fleet, revision=state.revision, adopted=True
    )
    record(runner, "state.adopted", fleet.name, revision=state.revision, hash=presented.hash)
