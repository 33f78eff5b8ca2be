"""The deploys that the demo's people make."""

from msgspec.structs import replace

from console.demo.bundles import IN_FORCE, PROPOSED, Edition
from console.demo.people import cast
from console.demo.world import PACKAGES
from fleet.bundles.actions import save_version
from fleet.bundles.models import Version, bundle_of
from fleet.bundles.queries import list_versions
from fleet.deploys.actions import request_deploy
from fleet.deploys.approving import approve_deploy
from fleet.states.models import Mode
from fleet.states.queries import get_fleet
from sandwatch.policy.bundle import content_hash
from sandwatch.policy.reading import write_bundle
from trust.actors import DEFAULT_FLEET, SYSTEM, Role
from trust.errors import Conflict


def stage_policy() -> None:
    """Leave the usual bundle enforced and a widening waiting, whatever an earlier run left."""
    deploy(IN_FORCE)
    _ask(PROPOSED, Mode.ENFORCE, PROPOSED.changelog)


def deploy(edition: Edition, mode: Mode = Mode.ENFORCE, reason: str = "") -> None:
    if waiting := _ask(edition, mode, reason or edition.changelog):
        approve_deploy(cast(Role.APPROVER), waiting, reason="The replay shows nothing unexpected.")


def deploy_badly() -> None:
    """It only narrows, so no second person looks at it."""
    fleet = get_fleet(SYSTEM, DEFAULT_FLEET)
    bundle = bundle_of(fleet.version)
    if bundle is None or fleet.mode != Mode.ENFORCE:
        raise Conflict(f"Fleet {fleet.name} enforces no bundle, so no deploy can break its work.")
    if PACKAGES in bundle.egress:
        tidied = replace(bundle, egress=tuple(host for host in bundle.egress if host != PACKAGES))
        deploy(Edition(tidied, "Remove hosts that nobody uses", "SEC-131"))


def _ask(edition: Edition, mode: Mode, reason: str) -> int | None:
    """The deploy's id, if it waits for approval."""
    author, version = cast(Role.RESPONDER), _saved(edition)
    if version is None:
        source = write_bundle(edition.bundle)
        version, _ = save_version(
            author, source=source, changelog=edition.changelog, ticket=edition.ticket
        )
    asked, _ = request_deploy(
        author, fleet=DEFAULT_FLEET, version=version.label, mode=mode, reason=reason
    )
    return asked.pk if asked.waiting else None


def _saved(edition: Edition) -> Version | None:
    return list_versions(SYSTEM).filter(hash=content_hash(edition.bundle)).last()
