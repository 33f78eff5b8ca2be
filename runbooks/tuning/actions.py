"""Changing thresholds, switching detectors off, adding rules, and previewing any of these."""

from collections.abc import Mapping

from django.db import IntegrityError, transaction

from fleet.reviews.actions import record_exception
from fleet.reviews.models import ExceptionRecord
from fleet.states.queries import known_fleet
from ingest.detectors.findings import Series
from ingest.detectors.interface import Detector
from ingest.filters import checked_series
from runbooks.alerts.models import Severity
from runbooks.tuning.models import Preview, Rule, Setting
from runbooks.tuning.queries import Tuned, get_detector
from runbooks.tuning.rules import MAX_COUNT, PREFIX
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Busy, Conflict, Invalid, NotFound
from trust.text import checked_name, redacted_note

# Each is evaluated every few seconds, and may have to scan five minutes of events.
MAX_RULES = 50
MAX_WAITING_PREVIEWS = 5


@transaction.atomic
def tune_detector(
    actor: Actor,
    name: str,
    *,
    fleet: str = "",
    limits: Mapping[str, float] | None = None,
    enabled: bool | None = None,
    reason: str = "",
) -> Tuned:
    """What is not given stays as it is. Switching off is an exception for someone to review."""
    before = _current(actor, name, fleet)
    detector, reason = before.detector, redacted_note("reason", reason)
    after = Tuned(
        detector,
        {**before.limits, **_checked(detector, limits or {})},
        before.enabled if enabled is None else enabled,
    )
    if (after.limits, after.enabled) == (before.limits, before.enabled):
        return before
    own = {key: value for key, value in after.limits.items() if value != detector.defaults[key]}
    setting, _ = Setting.objects.update_or_create(
        detector=name, fleet=fleet, defaults={"limits": own, "enabled": after.enabled}
    )
    if before.enabled and not after.enabled:
        if not reason:
            raise Invalid("Give a reason for switching the detector off.")
        summary = f"Switched off: {setting}. {reason}"
        record_exception(actor, ExceptionRecord.Kind.DETECTOR_DISABLED, name, summary)
    changes = [
        f"{key} {before.limits[key]:g} to {value:g}"
        for key, value in after.limits.items()
        if value != before.limits[key]
    ]
    if before.enabled != after.enabled:
        changes.append("switched on" if after.enabled else "switched off")
    record(actor, "detector.tuned", name, fleet=fleet, changes=changes, reason=reason)
    return after


@transaction.atomic
def add_rule(actor: Actor, *, name: str, series: Series, count: int, severity: str) -> Rule:
    rule = _draft_rule(actor, name, series, count, severity)
    if Rule.objects.count() >= MAX_RULES:
        raise Conflict(f"There are {MAX_RULES} rules already; remove one first.")
    try:
        rule.save()
    except IntegrityError:
        raise Conflict(f"A rule named {name} exists already.") from None
    record(actor, "rule.added", name, filter=rule.series, count=count, severity=severity)
    return rule


@transaction.atomic
def remove_rule(actor: Actor, name: str) -> None:
    """Its open alerts stay until someone resolves them."""
    actor.require(Right.CHANGE_POLICY, tenant="")
    if not Rule.objects.filter(name=checked_name("rule", name)).delete()[0]:
        raise NotFound(f"There is no rule named {name}.")
    Setting.objects.filter(detector=PREFIX + name).delete()
    record(actor, "rule.removed", name)


def preview_detector(
    actor: Actor, name: str, *, fleet: str = "", limits: Mapping[str, float] | None = None
) -> Preview:
    current = _current(actor, name, fleet)
    proposed = {**current.limits, **_checked(current.detector, limits or {})}
    return _ask(actor, Preview(detector=name, fleet=fleet, limits=proposed))


def preview_rule(actor: Actor, *, name: str, series: Series, count: int, severity: str) -> Preview:
    rule = _draft_rule(actor, name, series, count, severity)
    draft = {"name": name, "series": rule.series, "count": count, "severity": severity}
    return _ask(actor, Preview(detector=PREFIX + name, rule=draft))


def _ask(actor: Actor, preview: Preview) -> Preview:
    if Preview.objects.filter(finished_at=None).count() >= MAX_WAITING_PREVIEWS:
        raise Busy("Several previews are running; try again when one has finished.")
    preview.requested_by = actor.label
    preview.save()
    return preview


def _current(actor: Actor, name: str, fleet: str) -> Tuned:
    actor.require(Right.CHANGE_POLICY, tenant="")
    if fleet:
        known_fleet(fleet)
    return get_detector(actor, name, fleet)


def _checked(detector: Detector, limits: Mapping[str, float]) -> Mapping[str, float]:
    known = {threshold.name: threshold for threshold in detector.thresholds}
    if limits.keys() - known:
        raise Invalid(f"The thresholds of {detector.name} are: {', '.join(known) or 'none'}.")
    for name, value in limits.items():
        if not known[name].minimum <= value <= known[name].maximum:
            raise Invalid(f"`{name}` is from {known[name].minimum:g} to {known[name].maximum:g}.")
    return limits


def _draft_rule(actor: Actor, name: str, series: Series, count: int, severity: str) -> Rule:
    actor.require(Right.CHANGE_POLICY, tenant="")
    if severity not in Severity.values:
        raise Invalid("The severity is page or ticket.")
    if not 0 < count <= MAX_COUNT:
        raise Invalid(f"The count is from 1 to {MAX_COUNT:,}.")
    named = {"name": checked_name("rule", name), "created_by": actor.label}
    return Rule(series=checked_series(series), count=count, severity=severity, **named)
