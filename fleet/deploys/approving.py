"""A second person's answer to a deploy that widens."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from fleet.deploys.applying import apply, record_deploy
from fleet.deploys.models import Approval, Deploy
from fleet.deploys.queries import get_deploy, require_approver
from fleet.states.issuing import lock_states
from trust.actors import Actor, Right
from trust.errors import Conflict, Invalid
from trust.text import redacted_note

MAX_LINKS = 20


def approve_deploy(
    actor: Actor, deploy_id: int, *, reason: str, links: Sequence[str] = ()
) -> Deploy:
    """Approve a waiting deploy, which puts it in force. `links` lead to further evidence."""
    actor.require(Right.APPROVE, tenant="")
    approval = Approval(approver=actor.label, reason=redacted_note("reason", reason))
    approval.links = _checked_links(links)
    deploy = get_deploy(actor, deploy_id)
    # Who wrote and asked for it never changes, so this need not hold up the lock.
    require_approver(actor, deploy)
    if not approval.reason:
        raise Invalid("Give a reason for the approval.")
    with transaction.atomic():
        lock_states()
        deploy = get_deploy(actor, deploy_id)
        if Approval.objects.filter(deploy=deploy, approver=actor.label).exists():
            return deploy
        _require_waiting(deploy)
        approval.deploy = deploy
        approval.content_hash = deploy.version.hash if deploy.version else ""
        approval.base_hash = deploy.base_version.hash if deploy.base_version else ""
        approval.save()
        record_deploy(
            actor,
            "deploy.approved",
            deploy,
            reason=approval.reason,
            links=approval.links,
            content_hash=approval.content_hash,
            base_hash=approval.base_hash,
            changes=deploy.changes,
            replay_hash=deploy.replay_hash,
        )
        apply(actor, deploy)
    return deploy


def reject_deploy(actor: Actor, deploy_id: int, *, reason: str = "") -> Deploy:
    """An approver rejects a waiting deploy; whoever asked for it withdraws it."""
    reason = redacted_note("reason", reason)
    with transaction.atomic():
        lock_states()
        deploy = get_deploy(actor, deploy_id)
        own = deploy.requested_by == actor.label
        actor.require(Right.CHANGE_POLICY if own else Right.APPROVE, tenant="")
        if deploy.closed_by != actor.label:
            _require_waiting(deploy)
            deploy.status = Deploy.Status.WITHDRAWN if own else Deploy.Status.REJECTED
            deploy.closed_by, deploy.closed_at = actor.label, timezone.now()
            deploy.close_reason = reason
            deploy.save()
            record_deploy(actor, f"deploy.{deploy.status}", deploy, reason=reason)
    return deploy


def _require_waiting(deploy: Deploy) -> None:
    if not deploy.waiting:
        sentence = f"Deploy {deploy.pk} no longer waits for approval: it is {deploy.status}."
        raise Conflict(f"{sentence} {deploy.close_reason}".strip())


def _checked_links(links: Sequence[str]) -> list[str]:
    if len(links) > MAX_LINKS:
        raise Invalid(f"Give at most {MAX_LINKS} links.")
    kept = [redacted_note("link", link) for link in links]
    if not all(map(_is_web_address, kept)):
        raise Invalid("A link is an http or https address.")
    return kept


def _is_web_address(link: str) -> bool:
    try:
        parts = urlsplit(link)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.netloc) and link.isprintable()
