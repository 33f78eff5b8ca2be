"""Setting and lifting toggles."""

from datetime import datetime, timedelta
from typing import Unpack

from django.db import transaction
from django.utils import timezone

from fleet.reviews.actions import record_exception
from fleet.states.issuing import issue_for, lock_states
from fleet.toggles.aim import check_aim
from fleet.toggles.drafts import ToggleTerms, draft_toggle
from fleet.toggles.models import IDENTITY, Rotation, Toggle
from fleet.toggles.queries import get_toggle
from fleet.toggles.rotations import finish_rotation, just_rotated, start_rotation
from ingest.credentials.notes import without_credential
from trust.actors import SYSTEM, Actor, Right
from trust.audit.log import record
from trust.errors import Invalid
from trust.text import redacted_note

# The times of a double click, and its expiries, differ by less than this.
SAME_CLICK = timedelta(minutes=1)
# The later these are, the more a toggle stops; None is the latest. With each, by how much it must
# be later to count. A session that began seconds after one click is what the next click is for.
_TIMES = {"expires_at": SAME_CLICK, "started_before": timedelta(seconds=2)}


def set_toggle(
    actor: Actor,
    *,
    kind: str,
    reason: str,
    expires_at: datetime | None = None,
    confirmed: bool = False,
    alert_id: int | None = None,
    **terms: Unpack[ToggleTerms],
) -> tuple[Toggle, bool]:
    """Return the toggle, and False if the same one was in force already, for at least as long."""
    actor.require(Right.RESPOND)
    toggle = draft_toggle(kind, **terms)
    actor.require(Right.RESPOND, tenant=toggle.tenant)
    check_aim(actor.scope, toggle)
    toggle.alert_id, toggle.created_by, toggle.expires_at = alert_id, actor.label, expires_at
    toggle.reason = redacted_note("reason", reason)
    if not toggle.reaches_runners:
        toggle.reason = without_credential(toggle.reason, toggle.target)
    if not toggle.reason:
        raise Invalid("Give a reason for the toggle.")
    if expires_at and expires_at <= timezone.now():
        raise Invalid("The expiry is in the past.")
    if expires_at and not toggle.reaches_runners:
        raise Invalid("A rotation takes no expiry.")
    if toggle.spec.needs_confirmation and not confirmed:
        raise Invalid(f'{toggle.spec.warning} Confirm it first (in the API, "confirmed": true).')
    if kind == Toggle.Kind.INVALIDATE_SESSIONS and not toggle.session:
        toggle.started_before = toggle.created_at
    with transaction.atomic():
        lock_states()
        standing = just_rotated(toggle, SAME_CLICK) or put_in_force(actor, toggle)
        if standing is toggle:
            if toggle.reaches_runners:
                issue_for([toggle])
            else:
                start_rotation(actor, toggle)
            record_toggle(actor, "toggle.set", toggle, toggle.reason)
    return standing, standing is toggle


def put_in_force(actor: Actor, toggle: Toggle) -> Toggle:
    """Save it, or return the same one if that does as much. The caller locks and issues states."""
    same = Toggle.objects.filter(lifted_at=None, digest=toggle.identity_digest()).first()
    if same and same.in_force:
        times = {name: (getattr(same, name), getattr(toggle, name)) for name in _TIMES}
        later = (old and (not new or new > old + _TIMES[n]) for n, (old, new) in times.items())
        if not any(later):
            return same
        # Runners confirmed the earlier times, so the later ones need a toggle of their own.
        for name, (old, new) in times.items():
            setattr(toggle, name, old and new and max(old, new))
        end_toggle(actor, same, "toggle.replaced", "Replaced by one that reaches further.")
    elif same:
        _expire(same)
    toggle.save()
    return toggle


def lift_toggle(actor: Actor, toggle_id: int, *, reason: str = "") -> Toggle:
    """Lifting a lifted toggle changes nothing. Lifting a rotation stops further attempts at it."""
    actor.require(Right.RESPOND)
    reason = redacted_note("reason", reason)
    with transaction.atomic():
        lock_states()
        toggle = get_toggle(actor, toggle_id)
        if toggle.in_force:
            if not toggle.reaches_runners:
                cancelled = f"{actor.label} cancelled the rotation."
                finish_rotation(toggle.rotation, Rotation.Status.CANCELLED, cancelled)
            end_toggle(actor, toggle, "toggle.lifted", reason)
            if toggle.reaches_runners:
                issue_for([toggle])
            summary = f"Lifted: {toggle.description}. {reason}".strip()
            record_exception(actor, "toggle_lifted", str(toggle.pk), summary, tenant=toggle.tenant)
    return toggle


def expire_toggles() -> None:
    """Runners have ended these already, by their own clocks."""
    due = Toggle.objects.filter(lifted_at=None, expires_at__lte=timezone.now())
    if due.exists():
        with transaction.atomic():
            lock_states()
            expired = list(due)
            for toggle in expired:
                _expire(toggle)
            issue_for(expired)


def end_toggle(
    actor: Actor, toggle: Toggle, action: str, reason: str, at: datetime | None = None
) -> None:
    toggle.lifted_by, toggle.lifted_at = actor.label, at or timezone.now()
    toggle.lift_reason = reason
    toggle.save()
    record_toggle(actor, action, toggle, reason)


def record_toggle(actor: Actor, action: str, toggle: Toggle, reason: str) -> None:
    record(
        actor,
        action,
        toggle.description,
        id=toggle.pk,
        **{name: getattr(toggle, name) for name in IDENTITY},
        expires_at=toggle.expires_at,
        alert_id=toggle.alert_id,
        reason=reason,
    )


def _expire(toggle: Toggle) -> None:
    end_toggle(SYSTEM, toggle, "toggle.expired", "Expired.", at=toggle.expires_at)
