"""Setting and lifting toggles."""

from django.db import transaction
from django.utils import timezone

from fleet.states.issuing import issue_for, lock_states
from fleet.toggles.drafts import draft_toggle
from fleet.toggles.models import Toggle
from fleet.toggles.queries import get_toggle
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Invalid
from trust.text import redacted_note


def set_toggle(
    actor: Actor,
    *,
    kind: str,
    target: str,
    reason: str,
    fleet: str = "",
    tenant: str = "",
    runner: str = "",
    alert_id: int | None = None,
) -> tuple[Toggle, bool]:
    """Return the toggle, and False if the same one was in force already."""
    actor.require(Right.RESPOND, tenant=tenant)
    toggle = draft_toggle(kind=kind, target=target, fleet=fleet, tenant=tenant, runner=runner)
    toggle.reason = redacted_note("reason", reason)
    if not toggle.reason:
        raise Invalid("Give a reason for the toggle.")
    with transaction.atomic():
        lock_states()
        if same := Toggle.objects.filter(lifted_at=None, **toggle.identity).first():
            return same, False
        toggle.alert_id, toggle.created_by = alert_id, actor.label
        toggle.save()
        issue_for([toggle])
        record_toggle(actor, "toggle.set", toggle, toggle.reason)
    return toggle, True


def lift_toggle(actor: Actor, toggle_id: int, *, reason: str = "") -> Toggle:
    """Lifting a lifted toggle changes nothing."""
    actor.require(Right.RESPOND)
    reason = redacted_note("reason", reason)
    with transaction.atomic():
        lock_states()
        toggle = get_toggle(actor, toggle_id)
        if toggle.in_force:
            toggle.lifted_by, toggle.lifted_at = actor.label, timezone.now()
            toggle.lift_reason = reason
            toggle.save()
            issue_for([toggle])
            record_toggle(actor, "toggle.lifted", toggle, reason)
    return toggle


def record_toggle(actor: Actor, action: str, toggle: Toggle, reason: str) -> None:
    record(
        actor,
        action,
        toggle.description,
        tenant=toggle.tenant,
        id=toggle.pk,
        kind=toggle.kind,
        target=toggle.target,
        fleet=toggle.fleet,
        runner=toggle.runner,
        alert_id=toggle.alert_id,
        reason=reason,
    )
