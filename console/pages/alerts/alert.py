"""One alert: the whole trail, from what happened to whether the response helped."""

from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages import periods
from console.pages.access import page
from console.pages.alerts import alert_policy
from console.pages.alerts.deciding import dialog_context
from console.pages.alerts.evidence import evidence_of
from console.pages.alerts.offers import cause_details, offer_details
from console.pages.feed import feed_of
from console.pages.forms import whole_number
from console.pages.runbooks.steps import runbook_details
from console.pages.signals.secrets_credential import leak_details
from runbooks.alerts.effects import effect_of
from runbooks.alerts.queries import UNRESOLVED, get_alert, list_alerts
from runbooks.alerts.responses import responses_to
from runbooks.alerts.timeline import Happening, timeline_of
from runbooks.leaks.findings import SIGNAL as SECRET_LEAK
from runbooks.silences.actions import SILENCEABLE
from trust.actors import Actor
from trust.errors import Unavailable

_MERGE_CHOICES = 50


@page()
def alert(request: HttpRequest, actor: Actor, alert_id: int) -> HttpResponse:
    alert = get_alert(actor, alert_id)
    responses = responses_to(actor, alert)
    findings, wanted = responses.findings, whole_number(request.GET, "finding")
    context: dict[str, Any] = {
        "alert": alert,
        "findings": findings,
        "finding": next((each for each in findings if each.pk == wanted), findings[0]),
        "toggles": responses.in_force or responses.toggles[:1],
        "effect": effect_of(actor, responses),
        "timeline": _folded(timeline_of(responses)),
        "others": list_alerts(actor, status=UNRESOLVED).exclude(pk=alert.pk)[:_MERGE_CHOICES],
        "is_silenceable": alert.signal in SILENCEABLE,
        "refresh_seconds": 10 if alert.resolved_at else 2,
        **offer_details(actor, responses),
        **cause_details(actor, responses),
        **runbook_details(request, actor, alert),
        **dialog_context(request, actor),
    }
    if any(request.GET.get(name) for name in ("range", "from", "to")):
        context["period"] = periods.requested_period(request.GET)
    # A detector may share its signal with one of these, but its findings are about events.
    leads = context["finding"] is findings[0] and not alert.detector
    if leads and alert.signal in alert_policy.POLICY_SIGNALS:
        context |= alert_policy.policy_details(actor, alert)
        return render(request, "pages/alerts/policy_alert.html", context)
    if leads and alert.signal == SECRET_LEAK:
        context |= leak_details(request, actor, alert) | {"is_leak": True}
        return render(request, "pages/alerts/secret_alert.html", context)
    # The brake is still offered while events cannot be read.
    with suppress(Unavailable):
        context |= evidence_of(actor, alert, context["finding"], context.get("period"))
        context["feed"] = feed_of(actor)
    return render(request, "pages/alerts/alert.html", context)


def _folded(timeline: list[Happening]) -> list[Happening]:
    """Findings join by the dozen, and have a list of their own."""
    folded = []
    for kind, group in groupby(timeline, lambda happening: happening.kind):
        first, *rest = group
        if kind == "joined" and rest:
            first, rest = replace(first, text=f"{first.text} (and {len(rest)} more)"), []
        folded += [first, *rest]
    return folded
