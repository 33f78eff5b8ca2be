"""One alert: what happened, what explains it, and the button that stops it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from console.pages import periods
from console.pages.access import page
from console.pages.alerts import alert_policy
from console.pages.breakdowns import breakdown
from console.pages.charts import History
from console.pages.feed import feed_of
from console.pages.marks import marks_in
from console.pages.periods import Period
from console.pages.policy.toggles import reach_of
from console.pages.selections import Selection
from console.pages.signals.events import EventRow
from console.pages.signals.secrets_credential import leak_details
from fleet.deploys.models import Deploy
from fleet.toggles.models import Toggle
from fleet.toggles.queries import list_toggles, rollout
from ingest.queries import page_events
from runbooks.alerts.actions import RESOLUTIONS
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import get_alert
from runbooks.leaks.findings import SIGNAL as SECRET_LEAK
from trust.actors import Actor
from trust.errors import Invalid, Unavailable
from trust.text import MAX_NOTE_LENGTH

_CONTEXT = timedelta(minutes=10)
_EXPLAINED_BY = ("tool", "role", "reason", "tenant")
_SAMPLES = 6


@dataclass(frozen=True)
class Happening:
    time: datetime
    actor: str
    kind: str
    text: str


@page()
def alert(request: HttpRequest, actor: Actor, alert_id: int) -> HttpResponse:
    alert = get_alert(actor, alert_id)
    suggested = alert.suggested_toggle
    toggles = _toggles_of(actor, alert)
    in_force = [toggle for toggle in toggles if toggle.in_force]
    deploys = alert_policy.deploys_around(actor, alert)
    context: dict[str, Any] = {
        "alert": alert,
        "toggles": [(toggle, rollout(actor, toggle)) for toggle in in_force or toggles[:1]],
        "timeline": _timeline(alert, toggles, deploys),
        "resolutions": RESOLUTIONS,
        "max_note_length": MAX_NOTE_LENGTH,
        "refresh_seconds": 2,
    }
    if alert.signal in alert_policy.POLICY_SIGNALS:
        context |= alert_policy.policy_details(actor, alert)
        return render(request, "pages/alerts/policy_alert.html", context)
    context |= alert_policy.suspect_details(actor, alert, deploys)
    if any(name in request.GET for name in periods.PARAMETERS):
        context["period"] = periods.requested_period(request.GET)
    is_set = any(
        (toggle.kind, toggle.target) == (suggested["kind"], suggested["target"])
        for toggle in in_force
        if suggested
    )
    if suggested and not is_set and not alert.resolved_at:
        # A tool's name is the sandbox's text, and may be one that no toggle can hold.
        with suppress(Invalid):
            context["offer"] = reach_of(actor, **suggested)
    if alert.signal == SECRET_LEAK:
        context |= leak_details(request, actor, alert)
        return render(request, "pages/alerts/secret_alert.html", context)
    # The brake is still offered while events cannot be read.
    with suppress(Unavailable):
        context |= _evidence(actor, alert, context.get("period") or _surroundings(alert))
    return render(request, "pages/alerts/alert.html", context)


def _toggles_of(actor: Actor, alert: Alert) -> list[Toggle]:
    """Its own, and any other in force that does what the suggested one would."""
    related = Q(alert_id=alert.pk)
    if suggested := alert.suggested_toggle:
        covering = {f"{name}__in": ("", value) for name, value in suggested.items()}
        related |= Q(lifted_at=None, runner="", **covering)
    return list(list_toggles(actor).filter(related))


def _surroundings(alert: Alert) -> Period:
    end = min(timezone.now(), (alert.resolved_at or timezone.now()) + _CONTEXT)
    return Period.covering(alert.first_seen_at - _CONTEXT, max(end, alert.last_seen_at))


def _evidence(actor: Actor, alert: Alert, period: Period) -> dict[str, Any]:
    measured = Selection(actor, period).having(**alert.series)
    if alert.tenant:
        measured = measured.having(tenant=alert.tenant)
    history = History(measured, marks_in(actor, period))
    span = Period(alert.first_seen_at, alert.last_seen_at)
    trouble = replace(measured, period=span).without_toggle_denials()
    culprits = trouble.denied.having(**alert.culprit)
    # Those that opened the alert, which stay put while it is read.
    opening = replace(culprits.where, end=min(alert.last_seen_at, alert.opened_at))
    samples = page_events(actor, opening, limit=_SAMPLES).events
    return {
        "feed": feed_of(actor),
        "history": history,
        "rate_chart": history.deny_rate_without_toggles(alert.figures.get("usual_rate")),
        "trouble": trouble,
        "breakdowns": [breakdown(trouble.denied, name, limit=3) for name in _EXPLAINED_BY],
        "culprits": culprits,
        "samples": [EventRow(event, trouble) for event in samples],
    }


def _timeline(alert: Alert, toggles: list[Toggle], deploys: list[Deploy]) -> list[Happening]:
    timeline = [Happening(e.time, e.actor, e.kind, e.text) for e in alert.timeline.all()]
    for toggle in toggles:
        timeline.append(Happening(toggle.created_at, toggle.created_by, "set", str(toggle)))
        if toggle.lifted_at:
            timeline.append(Happening(toggle.lifted_at, toggle.lifted_by, "lifted", str(toggle)))
    for deploy in deploys:
        time = deploy.applied_at or deploy.requested_at
        text = f"{deploy.version or 'No bundle'}: {deploy.summary}"
        timeline.append(Happening(time, deploy.requested_by, "applied", text))
    return sorted(timeline, key=lambda happening: happening.time)
