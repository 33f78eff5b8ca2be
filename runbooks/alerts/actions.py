"""What responders do with an alert."""

from django.db import transaction
from django.utils import timezone

from fleet.toggles.actions import set_toggle
from fleet.toggles.models import Toggle
from runbooks.alerts.history import note_change
from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.alerts.queries import get_alert
from trust.actors import Actor, Right
from trust.errors import Conflict, Invalid
from trust.text import redacted_note

RESOLUTIONS = [choice for choice in Alert.Resolution if choice != Alert.Resolution.RECOVERED]


@transaction.atomic
def acknowledge(actor: Actor, alert_id: int) -> Alert:
    actor.require(Right.RESPOND)
    alert = get_alert(actor, alert_id, lock=True)
    _take(actor, alert)
    return alert


@transaction.atomic
def contain(actor: Actor, alert_id: int, *, target: str = "") -> tuple[Toggle, bool]:
    """Set the suggested toggle, with the alert as its reason. Whoever acts has acknowledged.

    `target` is what the actor was shown: the suggestion can change while an alert is read.
    """
    actor.require(Right.RESPOND)
    alert = get_alert(actor, alert_id, lock=True)
    if (suggested := alert.suggested_toggle) is None:
        raise Conflict("No one toggle would contain this alert; set one on the Toggles page.")
    if target not in ("", suggested["target"]):
        raise Conflict("The alert now points to another tool. Nothing was changed; look again.")
    toggle, created = set_toggle(
        actor,
        kind=suggested["kind"],
        target=suggested["target"],
        fleet=suggested["fleet"],
        tenant=suggested["tenant"],
        reason=alert.title,
        alert_id=alert.pk,
    )
    _take(actor, alert)
    return toggle, created


@transaction.atomic
def resolve(actor: Actor, alert_id: int, *, resolution: str, note: str = "") -> Alert:
    """Toggles stay in force until they are lifted."""
    actor.require(Right.RESPOND)
    allowed = Alert.Resolution.values if actor.kind == "system" else RESOLUTIONS
    if resolution not in allowed:
        raise Invalid(f"The resolution is one of {', '.join(RESOLUTIONS)}.")
    note = redacted_note("note", note)
    alert = get_alert(actor, alert_id, lock=True)
    if alert.status != Alert.Status.RESOLVED:
        alert.status, alert.resolution = Alert.Status.RESOLVED, resolution
        alert.resolved_at = timezone.now()
        alert.save()
        text = ": ".join(filter(None, [alert.get_resolution_display(), note]))
        note_change(actor, alert, TimelineEntry.Kind.RESOLVED, text)
    return alert


def _take(actor: Actor, alert: Alert) -> None:
    if alert.status == Alert.Status.OPEN:
        alert.status, alert.owner = Alert.Status.ACKNOWLEDGED, actor.label
        alert.save()
        note_change(actor, alert, TimelineEntry.Kind.ACKNOWLEDGED)
