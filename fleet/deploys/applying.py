"""Writing deploys and putting them in force. All of it runs under the state lock."""

from dataclasses import asdict

from django.utils import timezone

from fleet.bundles.actions import derive_version
from fleet.bundles.models import bundle_of, label_of
from fleet.bundles.queries import authors
from fleet.bundles.reverting import widening_remains
from fleet.deploys.models import Deploy
from fleet.deploys.proposals import Proposal
from fleet.grants.models import Grant
from fleet.reviews.actions import close_exception, record_exception
from fleet.reviews.models import ExceptionRecord
from fleet.states.issuing import ensure_fleet, issue
from fleet.states.models import Mode
from trust.actors import Actor
from trust.audit.log import record
from trust.errors import Conflict


def write_deploy(actor: Actor, proposal: Proposal, reason: str, alert_id: int | None) -> Deploy:
    version = proposal.version
    if version is None and proposal.bundle:
        version = derive_version(actor, proposal.bundle, reason)
    return Deploy.objects.create(
        fleet=ensure_fleet(proposal.fleet),
        kind=proposal.kind,
        version=version,
        mode=proposal.mode,
        base_version=proposal.base_version,
        base_mode=proposal.base_mode,
        summary=proposal.summary,
        changes=[asdict(line) for line in proposal.changes],
        widening=proposal.widening,
        reason=reason,
        alert_id=alert_id,
        requested_by=actor.label,
    )


def apply_alone(actor: Actor, deploy: Deploy, grant: Grant | None = None) -> None:
    """With no approver, whatever it widens is an exception for someone else to review."""
    if deploy.widening:
        kinds, version = ExceptionRecord.Kind, deploy.version
        deploy.grant = grant
        deploy.exception = record_exception(
            actor,
            kinds.DEPLOY_ALONE if grant else kinds.ROLLBACK,
            str(deploy.pk),
            f"{deploy.description}: {'; '.join(deploy.reopens)}",
            # Ratifying stands in for the approval, so the same people are barred.
            involved=authors(version, deploy.base_version) if grant and version else (),
        )
    apply(actor, deploy)


def apply(actor: Actor, deploy: Deploy) -> None:
    if deploy.version and not deploy.version.intact:
        raise Conflict(f"{deploy.version.label} no longer matches its signature.")
    fleet = ensure_fleet(deploy.fleet_id)
    previous = Deploy.objects.applied().filter(fleet=fleet).first()
    fleet.version, fleet.mode = deploy.version, deploy.mode
    fleet.save(update_fields=["version", "mode"])
    issue(fleet)
    deploy.status, deploy.applied_at = Deploy.Status.APPLIED, timezone.now()
    deploy.revision = fleet.revision
    deploy.save()
    Deploy.objects.filter(fleet=fleet).void(f"Deploy {deploy.pk} changed the fleet in between.")
    record_deploy(actor, "deploy.applied", deploy, reason=deploy.reason, revision=deploy.revision)
    if previous and (previous.base_version, previous.base_mode) == (deploy.version, deploy.mode):
        mark_reverted(actor, previous, deploy)


def mark_reverted(actor: Actor, deploy: Deploy, by: Deploy) -> None:
    """Note that `by` rolled the deploy back. That counts once nothing that it widened remains."""
    if deploy.version not in (deploy.base_version, by.version):
        # Promoting a version that is older than a fleet's own is classed as a rollback.
        kinds = (Deploy.Kind.PROMOTE, Deploy.Kind.ROLLBACK)
        promotions = Deploy.objects.filter(version=deploy.version, kind__in=kinds)
        promotions.void(f"Deploy {by.pk} rolled back this version in fleet {by.fleet_id}.")
    if deploy.reverted_by_id or _leaves_widening(deploy, by):
        return
    deploy.reverted_by = by
    deploy.save(update_fields=["reverted_by"])
    exception = deploy.exception
    if deploy.grant_id and not deploy.flagged and exception and exception.open:
        note = f"Reverted by {by.requested_by} in deploy {by.pk}."
        close_exception(actor, exception, ExceptionRecord.Outcome.REVERTED, note)


def _leaves_widening(deploy: Deploy, by: Deploy) -> bool:
    if (deploy.base_mode, deploy.mode, by.mode) == (Mode.ENFORCE, Mode.OBSERVE, Mode.OBSERVE):
        return True
    if by.version == deploy.base_version:
        return False
    if deploy.version is None or by.version is None:
        return by.version is None
    before = bundle_of(deploy.base_version)
    return widening_remains(before, deploy.version.bundle, by.version.bundle)


def record_deploy(actor: Actor, action: str, deploy: Deploy, **details: object) -> None:
    record(
        actor,
        action,
        deploy.description,
        tenant="",
        id=deploy.pk,
        kind=deploy.kind,
        fleet=deploy.fleet_id,
        version=label_of(deploy.version),
        mode=deploy.mode,
        base_version=label_of(deploy.base_version),
        base_mode=deploy.base_mode,
        summary=deploy.summary,
        widening=deploy.widening,
        requested_by=deploy.requested_by,
        grant_id=deploy.grant_id,
        alert_id=deploy.alert_id,
        **details,
    )
