"""A change to an alert reaches its row, its timeline, the outbox and the audit log together."""

from django.utils import timezone

from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.notifications.outbox import enqueue
from trust.actors import Actor
from trust.audit.log import record


def note_change(
    actor: Actor, alert: Alert, kind: TimelineEntry.Kind, text: str = "", **details: object
) -> None:
    alert.save()
    TimelineEntry.objects.create(alert=alert, actor=actor.label, kind=kind, text=text)
    enqueue(alert, kind, text)
    target = f"alert {alert.pk}"
    record(actor, f"alert.{kind}", target, tenant=alert.tenant, id=alert.pk, text=text, **details)


def want_attention(alert: Alert) -> None:
    """Someone has to acknowledge it anew. The caller notes the change."""
    alert.status, alert.waiting_since, alert.snoozed_until = Alert.Status.OPEN, timezone.now(), None
