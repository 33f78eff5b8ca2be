"""What responders do with an alert."""

from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.utils import timezone

from fleet.toggles.actions import set_toggle
from fleet.toggles.models import Toggle
from runbooks.alerts.history import note_change, want_attention
from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.alerts.queries import get_alert
from runbooks.alerts.records import follow_record
from runbooks.causes.remedies import aim_of
from trust.actors import Actor, Right
from trust.errors import Conflict, Invalid
from trust.people.queries import get_user
from trust.text import checked_name, redacted_note

RESOLUTIONS = [choice for choice in Alert.Resolution if choice != Alert.Resolution.RECOVERED]
LONGEST_SNOOZE = timedelta(days=7)

_Kind = TimelineEntry.Kind


@transaction.atomic
def acknowledge(actor: Actor, alert_id: int) -> Alert:
    actor.require(Right.RESPOND)
    alert = get_alert(actor, alert_id, lock=True)
    take(actor, alert)
    return alert


@transaction.atomic
def assign(actor: Actor, alert_id: int, *, owner: str) -> Alert:
    """It stays unacknowledged until someone says that they are on it. "" takes the owner away."""
    alert = _unresolved(actor, alert_id)
    if owner:
        user = get_user(checked_name("user", owner))
        if not (
            user.is_active
            and user.actor.may(Right.RESPOND)
            and user.actor.scope.covers(alert.tenant)
        ):
            raise Invalid(f"{owner} cannot respond to alert {alert_id}.")
    if owner != alert.owner:
        alert.owner = owner
        whom = owner or "nobody"
        note_change(actor, alert, _Kind.ASSIGNED, f"To {whom}", owner=whom)
    return alert


@transaction.atomic
def add_note(actor: Actor, alert_id: int, *, note: str) -> Alert:
    actor.require(Right.RESPOND)
    if not (note := redacted_note("note", note)):
        raise Invalid("The note is empty.")
    alert = get_alert(actor, alert_id, lock=True)
    note_change(actor, alert, _Kind.NOTED, note)
    return alert


@transaction.atomic
def snooze(actor: Actor, alert_id: int, *, until: datetime) -> Alert:
    """Nobody is told of it until then, unless it gets worse."""
    alert = _unresolved(actor, alert_id)
    if not timedelta() < until - timezone.now() <= LONGEST_SNOOZE:
        raise Invalid(f"A snooze ends in the future, within {LONGEST_SNOOZE.days} days.")
    take(actor, alert)
    alert.snoozed_until = until
    end = f"{until.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    note_change(actor, alert, _Kind.SNOOZED, f"Until {end}", until=end)
    return alert


@transaction.atomic
def wake(actor: Actor, alert_id: int) -> Alert:
    """End its snooze now, if it has one. It opens again, as it would have later."""
    alert = _unresolved(actor, alert_id)
    if alert.snoozed_until:
        want_attention(alert)
        note_change(actor, alert, _Kind.WOKE, "The snooze was ended early")
    return alert


@transaction.atomic
def escalate(actor: Actor, alert_id: int, *, reason: str, note: str = "") -> Alert:
    """Make it a page, and tell every channel that routes it, without waiting."""
    if reason not in Alert.Escalation.values:
        raise Invalid(f"The reason is one of {', '.join(Alert.Escalation.values)}.")
    note = redacted_note("note", note)
    alert = _unresolved(actor, alert_id)
    alert.severity, alert.escalation, alert.silenced = Alert.Severity.PAGE, reason, False
    want_attention(alert)
    text = ": ".join(filter(None, [alert.get_escalation_display(), note]))
    note_change(actor, alert, _Kind.ESCALATED, text, reason=reason)
    return alert


@transaction.atomic
def merge(actor: Actor, alert_id: int, *, into: int) -> Alert:
    """Move its findings to another alert, and resolve it as a duplicate."""
    if alert_id == into:
        raise Invalid("An alert cannot be merged into itself.")
    locked = {pk: _unresolved(actor, pk) for pk in sorted((alert_id, into))}
    alert, kept = locked[alert_id], locked[into]
    if alert.tenant != kept.tenant:
        actor.require(Right.RESPOND, tenant="")
        kept.tenant = ""
    if alert.fleet != kept.fleet:
        kept.fleet = ""
    alert.merged_into, findings, before = kept, list(alert.findings.all()), kept.severity
    alert.findings.update(alert=kept)
    Alert.objects.filter(merged_into=alert).update(merged_into=kept)
    _close(actor, alert, Alert.Resolution.DUPLICATE, f"Merged into alert {kept.pk}")
    for finding in findings:
        follow_record(kept, finding)
    kept.severity = min(kept.severity, alert.severity)
    kept.escalation = kept.escalation or alert.escalation
    kept.recovered_at = kept.recovered_at and alert.recovered_at
    # No silence holds back an escalation.
    is_hushed = kept.silenced and bool(alert.escalation)
    if kept.severity != before or is_hushed:
        kept.silenced = kept.silenced and not is_hushed
        want_attention(kept)
        note_change(actor, kept, _Kind.ESCALATED, alert.title)
    note_change(actor, kept, _Kind.MERGED, f"Alert {alert.pk}: {alert.title}")
    return alert


@transaction.atomic
def contain(
    actor: Actor, alert_id: int, *, target: str = "", confirmed: bool = False
) -> tuple[Toggle, bool]:
    """Set the suggested toggle, with the alert as its reason. Whoever acts has acknowledged.

    `target` is what the actor was shown: the suggestion can change while an alert is read.
    """
    actor.require(Right.RESPOND)
    alert = get_alert(actor, alert_id, lock=True)
    if (suggested := alert.suggested_toggle) is None:
        raise Conflict("No one toggle would contain this alert; set one on the Toggles page.")
    if target not in ("", aim_of(suggested)):
        raise Conflict("The alert now points to another target. Nothing was changed; look again.")
    outcome = set_toggle(
        actor, reason=alert.title, alert_id=alert.pk, confirmed=confirmed, **suggested
    )
    take(actor, alert)
    return outcome


@transaction.atomic
def resolve(actor: Actor, alert_id: int, *, resolution: str, note: str = "") -> Alert:
    """Toggles stay in force until they are lifted."""
    actor.require(Right.RESPOND)
    allowed = Alert.Resolution.values if actor.kind == "system" else RESOLUTIONS
    if resolution not in allowed:
        raise Invalid(f"The resolution is one of {', '.join(RESOLUTIONS)}.")
    note = redacted_note("note", note)
    alert = get_alert(actor, alert_id, lock=True)
    # What resolved itself still lacks a person's verdict, which baselines and reviews need.
    if alert.resolution in ("", Alert.Resolution.RECOVERED) and alert.resolution != resolution:
        _close(actor, alert, resolution, note)
    elif note and not alert.timeline.filter(actor=actor.label, text__endswith=note).exists():
        # Someone else was first. Their verdict stands, and this note is kept beside it.
        note_change(actor, alert, _Kind.NOTED, note)
    return alert


def take(actor: Actor, alert: Alert) -> None:
    """Acknowledge a locked alert, if it is open."""
    if alert.status == Alert.Status.OPEN:
        alert.status, alert.owner = Alert.Status.ACKNOWLEDGED, actor.label
        alert.acknowledged_at = alert.acknowledged_at or timezone.now()
        note_change(actor, alert, _Kind.ACKNOWLEDGED)


def _close(actor: Actor, alert: Alert, resolution: str, note: str) -> None:
    kind = _Kind.NOTED if alert.resolved_at else _Kind.RESOLVED
    alert.status, alert.resolution, alert.snoozed_until = Alert.Status.RESOLVED, resolution, None
    alert.resolved_at = alert.resolved_at or timezone.now()
    alert.findings.update(open=False)
    text = ": ".join(filter(None, [alert.get_resolution_display(), note]))
    note_change(actor, alert, kind, text, resolution=resolution)


def _unresolved(actor: Actor, alert_id: int) -> Alert:
    actor.require(Right.RESPOND)
    alert = get_alert(actor, alert_id, lock=True)
    if alert.resolved_at:
        raise Conflict(f"Alert {alert_id} is resolved already.")
    return alert
