"""Asking for, starting and ending break-glass grants."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from fleet.grants.drafts import draft_grant
from fleet.grants.models import IDENTITY, Grant, GrantStatus
from fleet.grants.queries import get_grant, require_grant_approver
from fleet.grants.sweeping import note_processes, publish
from fleet.reviews.models import ExceptionRecord
from fleet.states.issuing import lock_states
from trust.actors import Actor, Right
from trust.errors import Conflict, Forbidden, Invalid
from trust.people.queries import is_person
from trust.text import redacted_note


def request_grant(
    actor: Actor,
    *,
    kind: str,
    reason: str,
    minutes: int,
    fleet: str = "",
    tenant: str = "",
    user: str = "",
    session: str = "",
    tools: Sequence[str] = (),
    hosts: Sequence[str] = (),
    emergency: bool = False,
    alert_id: int | None = None,
) -> tuple[Grant, bool]:
    """Return the grant, and False if the actor's same request is waiting or in force already.

    A `sandbox` grant names a `user` or a `session`, and the `tools` or `hosts` that they gain. A
    `deploy` grant names at most a fleet. It waits for an approver unless `emergency` is declared:
    then it starts at once, as does the same request if it was waiting, and everyone is paged.
    """
    actor.require(
        Right.CHANGE_POLICY if kind == Grant.Kind.DEPLOY else Right.RESPOND, tenant=tenant
    )
    if not is_person(actor):
        raise Forbidden("Break-glass is held by a person, who answers for it afterwards.")
    grant = draft_grant(
        Grant(kind=kind, minutes=minutes, fleet=fleet, tenant=tenant, user=user, session=session),
        reason=reason,
        tools=tools,
        hosts=hosts,
    )
    with transaction.atomic():
        lock_states()
        identity = {name: getattr(grant, name) for name in IDENTITY}
        same = Grant.objects.filter(requested_by=actor.label, **identity).order_by("id").last()
        if same and same.live:
            grant = same
        else:
            grant.requested_by, grant.alert_id = actor.label, alert_id
            publish(actor, "grant.requested", grant, reason=grant.reason)
        if emergency and grant.status == GrantStatus.WAITING:
            grant.emergency = True
            _start(actor, "grant.emergency_declared", grant, grant.reason)
    return grant, grant is not same


def approve_grant(actor: Actor, grant_id: int, *, reason: str) -> Grant:
    """Start someone else's request. Its time runs from now."""
    with transaction.atomic():
        lock_states()
        grant = get_grant(actor, grant_id)
        require_grant_approver(actor, grant)
        if grant.approved_by == actor.label:
            return grant
        if grant.status != GrantStatus.WAITING:
            raise Conflict(f"This request no longer waits for approval: it is {grant.status}.")
        grant.approved_by, grant.approval_reason = actor.label, redacted_note("reason", reason)
        if not grant.approval_reason:
            raise Invalid("Give a reason for the approval.")
        _start(actor, "grant.approved", grant, grant.approval_reason)
    return grant


def revoke_grant(actor: Actor, grant_id: int, *, reason: str = "") -> Grant:
    """End a grant, or turn down a request. Any responder or approver may, and more than once."""
    if not actor.may(Right.APPROVE):
        actor.require(Right.RESPOND)
    reason = redacted_note("reason", reason)
    with transaction.atomic():
        lock_states()
        grant = get_grant(actor, grant_id)
        if grant.live:
            end_grant(actor, grant, reason)
    return grant


def end_grant(actor: Actor, grant: Grant, reason: str) -> None:
    grant.revoked_by, grant.revoked_at = actor.label, timezone.now()
    grant.revoke_reason, grant.swept = reason, True
    if grant.exception:
        note_processes(grant)
        grant.exception.reviewable_at = grant.revoked_at
        grant.exception.save()
    publish(actor, f"grant.{grant.status}", grant, reason=reason)


def _start(actor: Actor, action: str, grant: Grant, reason: str) -> None:
    grant.started_at = timezone.now()
    grant.expires_at = grant.started_at + timedelta(minutes=grant.minutes)
    grant.exception = ExceptionRecord.objects.create(
        kind=ExceptionRecord.Kind.BREAK_GLASS,
        subject=str(grant.pk),
        summary=grant.description,
        tenant=grant.tenant,
        actor=grant.requested_by,
        involved=[grant.user] if grant.user else [],
        reviewable_at=grant.expires_at,
    )
    note_processes(grant)
    publish(actor, action, grant, reason=reason)
