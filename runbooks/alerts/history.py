"""A change to an alert reaches its timeline, the outbox and the audit log together."""

from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.notifications.outbox import enqueue
from trust.actors import Actor
from trust.audit.log import record

_ANNOUNCED = (
    TimelineEntry.Kind.OPENED,
    TimelineEntry.Kind.ESCALATED,
    TimelineEntry.Kind.RELAPSED,
    TimelineEntry.Kind.RESOLVED,
)


def note_change(actor: Actor, alert: Alert, kind: TimelineEntry.Kind, text: str = "") -> None:
    TimelineEntry.objects.create(alert=alert, actor=actor.label, kind=kind, text=text)
    if kind in _ANNOUNCED:
        enqueue(alert, f"alert.{kind}")
    record(actor, f"alert.{kind}", f"alert {alert.pk}", tenant=alert.tenant, id=alert.pk, text=text)
