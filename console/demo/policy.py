"""The demo's people, and the deploys that they made before its visitor arrived."""

from console.demo.bundles import FIRST, IN_FORCE, PROPOSED, SECOND, Edition
from fleet.bundles.actions import save_version
from fleet.bundles.models import Version
from fleet.bundles.queries import list_versions
from fleet.deploys.actions import request_deploy
from fleet.deploys.approving import approve_deploy
from fleet.states.models import Mode
from sandwatch.policy.bundle import content_hash
from sandwatch.policy.reading import write_bundle
from trust.actors import DEFAULT_FLEET, SYSTEM, Actor, Role
from trust.people.actions import create_user, set_active, set_roles
from trust.people.queries import list_users


def cast(role: Role) -> Actor:
    """The account that plays a role, restored if a visitor has changed it."""
    name = f"demo-{role}"
    user = next((user for user in list_users(SYSTEM) if user.name == name), None)
    if user is None:
        return create_user(SYSTEM, name, [role]).actor
    if not user.is_active:
        set_active(SYSTEM, name, active=True)
    return (user if role in user.roles else set_roles(SYSTEM, name, [role])).actor


def stage_policy() -> None:
    """Leave the incident's bundle enforced and a widening waiting, whatever an earlier run left."""
    responder, approver = cast(Role.RESPONDER), cast(Role.APPROVER)
    cast(Role.AUDITOR)
    cast(Role.VIEWER)
    past = [(FIRST, Mode.OBSERVE), (FIRST, Mode.ENFORCE), (SECOND, Mode.ENFORCE)]
    for edition, mode in [*([] if _saved(IN_FORCE) else past), (IN_FORCE, Mode.ENFORCE)]:
        if waiting := _ask(responder, edition, mode):
            approve_deploy(approver, waiting, reason="The replay shows nothing unexpected.")
    _ask(responder, PROPOSED, Mode.ENFORCE)


def _ask(actor: Actor, edition: Edition, mode: Mode) -> int | None:
    """The deploy's id, if it waits for approval."""
    version = _saved(edition)
    if version is None:
        source = write_bundle(edition.bundle)
        version, _ = save_version(
            actor, source=source, changelog=edition.changelog, ticket=edition.ticket
        )
    reason = "Start enforcing" if (edition, mode) == (FIRST, Mode.ENFORCE) else edition.changelog
    deploy, _ = request_deploy(
        actor, fleet=DEFAULT_FLEET, version=version.label, mode=mode, reason=reason
    )
    return deploy.pk if deploy.waiting else None


def _saved(edition: Edition) -> Version | None:
    return list_versions(SYSTEM).filter(hash=content_hash(edition.bundle)).last()
