"""Sets the narrowest toggle without a person, for the signals that opted in."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from fleet.reviews.actions import record_exception
from fleet.reviews.models import ExceptionRecord
from fleet.toggles.actions import set_toggle
from ingest.detectors.registry import detectors
from runbooks.alerts.history import note_change
from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.causes.models import Containment
from trust.actors import SYSTEM, Actor, Right
from trust.audit.log import record
from trust.errors import Invalid, Refused

MAX_PER_HOUR = 60
_Kind = TimelineEntry.Kind


def containable_signals() -> list[str]:
    return sorted(
        {each.signal for each in detectors().values()} - {"runner_health", "tool_mix"}
        | {"custom_rule"}
    )


def list_containments(actor: Actor) -> QuerySet[Containment]:
    actor.require(Right.VIEW)
    return Containment.objects.order_by("signal")


@transaction.atomic
def set_containment(actor: Actor, signal: str, *, per_hour: int) -> None:
    """`per_hour` is the most toggles that the signal may set in an hour; 0 opts it out."""
    actor.require(Right.ADMINISTER, tenant="")
    if signal not in containable_signals():
        raise Invalid(f"The signal is one of {', '.join(containable_signals())}.")
    if not 0 <= per_hour <= MAX_PER_HOUR:
        raise Invalid(f"The limit is from 0 to {MAX_PER_HOUR} toggles an hour.")
    Containment.objects.filter(signal=signal).delete()
    if per_hour:
        since = {"enabled_by": actor.label, "enabled_at": timezone.now()}
        Containment.objects.create(signal=signal, per_hour=per_hour, **since)
    record(actor, "containment.set", signal, per_hour=per_hour)


def contain_automatically() -> None:
    """Safe to repeat, and to run in two workers at once."""
    for opted in Containment.objects.all():
        while _waiting(opted).exists():
            with transaction.atomic():
                # The signal's row is the lock on its rate limit.
                if not (
                    locked := Containment.objects.select_for_update().filter(pk=opted.pk).first()
                ):
                    break
                if alert := _waiting(locked).select_for_update().first():
                    _contain(locked, alert)
                else:
                    break


def _waiting(opted: Containment) -> QuerySet[Alert]:
    tried = TimelineEntry.objects.filter(kind__in=(_Kind.CONTAINED, _Kind.NOT_CONTAINED))
    pages = Alert.objects.exclude(detector="").filter(
        signal=opted.signal,
        severity=Alert.Severity.PAGE,
        status=Alert.Status.OPEN,
        silenced=False,
        waiting_since__gte=opted.enabled_at,
    )
    return pages.exclude(pk__in=tried.values("alert")).order_by("id")


def _contain(opted: Containment, alert: Alert) -> None:
    if not (why_not := _objection(opted, alert)):
        try:
            with transaction.atomic():
                _set(alert)
            return
        except Refused as refusal:
            why_not = str(refusal)
    note_change(SYSTEM, alert, _Kind.NOT_CONTAINED, why_not)


def _set(alert: Alert) -> None:
    terms = alert.suggested_toggle or {}
    toggle, is_new = set_toggle(
        SYSTEM, reason=alert.title, alert_id=alert.pk, confirmed=True, **terms
    )
    if is_new:
        kind, summary = ExceptionRecord.Kind.AUTO_CONTAINMENT, f"Set for alert {alert.pk}: {toggle}"
        record_exception(SYSTEM, kind, str(toggle.pk), summary, tenant=toggle.tenant)
    note_change(SYSTEM, alert, _Kind.CONTAINED, str(toggle))


def _objection(opted: Containment, alert: Alert) -> str:
    if alert.suggested_toggle is None:
        return "No one toggle covers it."
    if not alert.suggested_toggle["tenant"]:
        return "No one tenant is at fault, and a wider toggle takes a person."
    if alert.late:
        return "Its events arrived late, so the trouble may be over."
    lately = TimelineEntry.objects.filter(
        kind=_Kind.CONTAINED,
        alert__signal=opted.signal,
        time__gt=timezone.now() - timedelta(hours=1),
    )
    is_spent = lately.count() >= opted.per_hour
    return f"The limit of {opted.per_hour} an hour has been reached." if is_spent else ""
