"""Keeping what a signed state's policy forbids, when the database has lost that state."""

from django.db.models import Max

from fleet.bundles.actions import add_version
from fleet.bundles.models import Version
from fleet.bundles.queries import newest_version
from fleet.deploys.applying import apply, write_deploy
from fleet.deploys.models import Deploy
from fleet.deploys.proposals import propose
from fleet.states.models import Fleet, KnownState, Mode
from fleet.toggles.adopting import ADOPTED_REASON
from sandwatch.control.state import Policy, State
from sandwatch.policy.reading import write_bundle
from sandwatch.policy.reverting import take_back
from trust.actors import Actor


def adopt_policy(runner: Actor, state: State) -> None:
    """The fleet keeps only what both sides allow. Call it under the state lock.

    What the lost state widened is not adopted, as its approval was lost with it.
    """
    if state.policy is None:
        return
    _keep_version(runner, state.policy)
    fleet, bundle = Fleet.objects.get(name=state.fleet), state.policy.bundle
    if fleet.version:
        # Prompts are neither wider nor narrower, so the side that spoke last keeps its own.
        ours, theirs = fleet.version.bundle, bundle
        earlier, later = (ours, theirs) if _is_latest(state) else (theirs, ours)
        bundle = take_back(earlier, later, later)
    unchanged = fleet.version and fleet.version.bundle == bundle
    mode = Mode.ENFORCE if state.mode == "enforce" else None
    proposal = propose(fleet, Deploy.Kind.ADOPTED, fleet.version if unchanged else bundle, mode)
    if not proposal.changes_nothing:
        apply(runner, write_deploy(runner, proposal, ADOPTED_REASON, None))


def _keep_version(runner: Actor, policy: Policy) -> None:
    """Events carry its label, which must not be given to other content."""
    number, newest = int(policy.label.rpartition("@")[2]), newest_version(policy.bundle.name)
    if newest is None or newest.number < number:
        source = write_bundle(policy.bundle)
        draft = Version(number=number, source=source, changelog=ADOPTED_REASON, author=runner.label)
        add_version(runner, draft, policy.bundle)


def _is_latest(state: State) -> bool:
    known = (
        Deploy.objects.exclude(kind=Deploy.Kind.ADOPTED).filter(fleet=state.fleet),
        KnownState.objects.filter(adopted=True, fleet=state.fleet),
    )
    return all(state.revision > (rows.aggregate(n=Max("revision"))["n"] or 0) for rows in known)
