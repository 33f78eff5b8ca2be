"""What a deploy or a rollback would do in each fleet. Pages show it; actions carry it out."""

from collections.abc import Sequence
from dataclasses import dataclass

from fleet.bundles.models import Version, bundle_of
from fleet.bundles.queries import get_version
from fleet.bundles.reverting import take_back_with_prompts
from fleet.deploys.models import Deploy
from fleet.deploys.proposals import Proposal, propose, propose_version
from fleet.deploys.queries import get_deploy, latest_deploy
from fleet.states.models import Mode
from fleet.states.queries import get_fleet
from sandwatch.policy.bundle import Bundle
from sandwatch.policy.reverting import take_back, with_prompt
from trust.actors import Actor
from trust.errors import Conflict, Invalid


@dataclass(frozen=True)
class Step:
    """`proposal` has the `fleet`, `summary`, `changes`, and what it `reopens` in words."""

    proposal: Proposal
    # One responder may do it even if it widens.
    solo: bool = False
    reverts: Deploy | None = None
    # The deploy that has done this already, if any: then nothing more happens.
    done: Deploy | None = None

    @property
    def needs_approval(self) -> bool:
        """Or else a break-glass grant."""
        return self.proposal.widening and not self.solo


def plan_deploy(actor: Actor, *, fleet: str, version: str = "", mode: str | None = None) -> Step:
    """With no `version` only the mode changes; with no `mode` the fleet keeps its own."""
    if not (version or mode):
        raise Invalid("Name a version to deploy, a mode, or both.")
    chosen = get_version(actor, version) if version else None
    return _step(propose_version(get_fleet(actor, fleet), chosen, mode))


def plan_undo(actor: Actor, deploy_id: int, *, fleets: Sequence[str] = ()) -> list[Step]:
    """A step for each fleet that the deploy reached, or for those of them in `fleets`.

    Where it is still the latest deploy, the fleet returns to what it had before (kind `undo`).
    Where others have followed, what it widened is taken back (kind `take_back`). A fleet in which
    there is nothing to do has no step.
    """
    steps = [
        _undo(actor, each) if each == latest_deploy(each.fleet_id) else _take_back(actor, each)
        for each in _reached(get_deploy(actor, deploy_id), fleets)
    ]
    return [step for step in steps if step]


def plan_take_back(actor: Actor, deploy_id: int, *, fleets: Sequence[str] = ()) -> list[Step]:
    """Like `plan_undo`, but what the deploy narrowed stays, even if it is the latest."""
    reached = _reached(get_deploy(actor, deploy_id), fleets)
    return [step for each in reached if (step := _take_back(actor, each))]


def plan_prompt_rollback(actor: Actor, *, fleet: str, prompt: str, version: str) -> Step:
    """Give one prompt the text that it has in `version`, leaving all else as it is.

    Going back to what the prompt was before the deploy that last changed it takes one responder.
    """
    target, source = get_fleet(actor, fleet), get_version(actor, version)
    if target.version is None:
        raise Conflict(f"Fleet {fleet} has no bundle, so no prompt to roll back.")
    if prompt not in source.bundle.prompts:
        known = ", ".join(source.bundle.prompts) or "none"
        raise Invalid(f"{source.label} has no such prompt; it has: {known}.")
    if not Deploy.objects.applied().filter(version=source).exists():
        # The new version would be the responder's, and the text's author could approve it.
        raise Invalid(f"{source.label} has never been in force; deploy it to use its prompts.")
    bundle = with_prompt(target.version.bundle, prompt, source.bundle)
    last = last_prompt_change(fleet, prompt)
    solo = bool(
        last
        and not last.is_rollback
        and _prompt(last.base_version, prompt) == _prompt(source, prompt)
    )
    return _step(propose(target, Deploy.Kind.PROMPT, bundle), solo=solo)


def last_prompt_change(fleet: str, prompt: str) -> Deploy | None:
    """Its `base_version` holds the text to which one responder may roll the prompt back."""
    deploys = Deploy.objects.applied().filter(fleet=fleet).select_related("version", "base_version")
    for deploy in deploys.iterator(chunk_size=20):
        if _prompt(deploy.version, prompt) != _prompt(deploy.base_version, prompt):
            return deploy
    return None


def _prompt(version: Version | None, name: str) -> object:
    return version and version.bundle.prompts.get(name)


def _step(proposal: Proposal, *, solo: bool = False) -> Step:
    if not proposal.changes_nothing:
        return Step(proposal, solo)
    if latest := latest_deploy(proposal.fleet):
        return Step(proposal, done=latest)
    raise Conflict(f"Fleet {proposal.fleet} is in {proposal.mode} mode already.")


def _reached(deploy: Deploy, fleets: Sequence[str]) -> list[Deploy]:
    """The deploy, and in each other fleet the last one since then to bring the same version."""
    if deploy.status != Deploy.Status.APPLIED:
        raise Conflict(f"Deploy {deploy.pk} never took effect: it is {deploy.status}.")
    reached = {deploy.fleet_id: deploy}
    forward = (Deploy.Kind.DEPLOY, Deploy.Kind.PROMOTE)
    if deploy.kind in forward:
        same = Deploy.objects.applied().filter(version=deploy.version, kind__in=forward)
        for other in same.filter(applied_at__gte=deploy.applied_at):
            reached.setdefault(other.fleet_id, other)
    if set(fleets) - set(reached):
        raise Invalid(
            f"Deploy {deploy.pk} reached only these fleets: {', '.join(sorted(reached))}."
        )
    return [reached[name] for name in sorted(set(fleets) or reached)]


def _undo(actor: Actor, deploy: Deploy) -> Step:
    fleet = get_fleet(actor, deploy.fleet_id)
    kind = Deploy.Kind.REDO if deploy.is_rollback else Deploy.Kind.UNDO
    proposal = propose(fleet, kind, deploy.base_version, deploy.base_mode)
    return Step(proposal, solo=not deploy.is_rollback, reverts=deploy)


def _take_back(actor: Actor, deploy: Deploy) -> Step | None:
    fleet = get_fleet(actor, deploy.fleet_id)
    before, after = bundle_of(deploy.base_version), bundle_of(deploy.version)
    bundle: Bundle | None = bundle_of(fleet.version)
    if before and after and bundle:
        # The prompts that a rollback replaced are the ones that someone judged harmful.
        revert = take_back if deploy.is_rollback else take_back_with_prompts
        bundle = revert(before, after, bundle)
    stopped_enforcing = (deploy.base_mode, deploy.mode) == (Mode.ENFORCE, Mode.OBSERVE)
    content = fleet.version if bundle == bundle_of(fleet.version) else bundle
    mode = Mode.ENFORCE if stopped_enforcing and bundle else None
    proposal = propose(fleet, Deploy.Kind.TAKE_BACK, content, mode)
    if proposal.changes_nothing:
        # A later deploy may have brought back what the earlier revert removed.
        stands = deploy.reverted_by == latest_deploy(deploy.fleet_id)
        return Step(proposal, done=deploy.reverted_by) if stands else None
    return Step(proposal, solo=True, reverts=deploy)
