"""Starting and ending silences."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from runbooks.alerts.history import note_change
from runbooks.alerts.models import TimelineEntry
from runbooks.alerts.queries import UNRESOLVED, list_alerts
from runbooks.alerts.signals import NEVER_SILENCED, SIGNALS
from runbooks.silences.models import Silence
from runbooks.silences.queries import is_silenced, list_silences
from runbooks.tuning.queries import known_detector
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Invalid, NotFound
from trust.text import checked_name, redacted_note

LONGEST = timedelta(days=30)
SILENCEABLE = [signal for signal in SIGNALS if signal not in NEVER_SILENCED]


@transaction.atomic
def start_silence(
    actor: Actor,
    *,
    signal: str,
    reason: str,
    expires_at: datetime,
    detector: str = "",
    fleet: str = "",
    tenant: str = "",
) -> Silence:
    """The actor is its owner. It covers the alerts that are open too."""
    actor.require(Right.RESPOND, tenant=tenant)
    if signal not in SILENCEABLE:
        raise Invalid(f"The signal is one of {', '.join(SILENCEABLE)}.")
    if detector and known_detector(detector).signal != signal:
        raise Invalid(f"The detector {detector} does not raise {signal} alerts.")
    if not (reason := redacted_note("reason", reason)):
        raise Invalid("Give a reason for the silence.")
    if not timedelta() < expires_at - timezone.now() <= LONGEST:
        raise Invalid(f"A silence expires in the future, within {LONGEST.days} days.")
    silence = Silence.objects.create(
        signal=signal,
        detector=detector,
        fleet=fleet and checked_name("fleet", fleet),
        tenant=redacted_note("tenant", tenant),
        owner=actor.label,
        reason=reason,
        expires_at=expires_at,
    )
    heard = list_alerts(actor, status=UNRESOLVED, signal=signal).filter(
        silenced=False, escalation=""
    )
    for alert in list(heard.select_for_update().order_by("id")):
        if all(map(is_silenced, alert.findings.all())):
            alert.silenced = True
            note_change(actor, alert, TimelineEntry.Kind.SILENCED, reason)
    _record(actor, "silence.started", silence)
    return silence


@transaction.atomic
def end_silence(actor: Actor, silence_id: int) -> Silence:
    actor.require(Right.RESPOND)
    if (silence := list_silences(actor).select_for_update().filter(pk=silence_id).first()) is None:
        raise NotFound(f"There is no silence {silence_id}.")
    if silence.in_force:
        silence.expires_at, silence.ended_by = timezone.now(), actor.label
        silence.save()
        _record(actor, "silence.ended", silence)
    return silence


def _record(actor: Actor, action: str, silence: Silence) -> None:
    details = {"id": silence.pk, "reason": silence.reason, "expires_at": silence.expires_at}
    record(actor, action, str(silence), tenant=silence.tenant, **details)
