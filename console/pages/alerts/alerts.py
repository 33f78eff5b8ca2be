"""The list of alerts, and what responders do with one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages.access import button, page
from console.pages.feed import feed_of
from console.pages.forms import chosen, typed
from console.pages.paging import newest_first
from console.pages.policy.toggles import outcome_of_setting
from runbooks.alerts import actions
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import UNRESOLVED, list_alerts
from trust.actors import Actor

_TABS = {"unresolved": UNRESOLVED, "resolved": (Alert.Status.RESOLVED,), "all": ()}


@page()
def alerts(request: HttpRequest, actor: Actor) -> HttpResponse:
    tab = chosen(request, "status", list(_TABS))
    context = {
        "tabs": list(_TABS),
        "tab": tab,
        "alerts": newest_first(request, list_alerts(actor, status=_TABS[tab])),
        "feed": feed_of(actor),
        "refresh_seconds": 5,
    }
    return render(request, "pages/alerts/alerts.html", context)


@button
def contain(request: HttpRequest, actor: Actor, alert_id: int) -> str:
    shown = request.POST.get("target", "")
    return outcome_of_setting(*actions.contain(actor, alert_id, target=shown))


@button
def acknowledge(request: HttpRequest, actor: Actor, alert_id: int) -> str:
    alert = actions.acknowledge(actor, alert_id)
    if alert.status == Alert.Status.RESOLVED:
        return f"Alert {alert_id} is resolved already."
    return f"Alert {alert_id} is acknowledged by {alert.owner}."


@button
def resolve(request: HttpRequest, actor: Actor, alert_id: int) -> str:
    resolution, note = typed(request, "resolution"), typed(request, "note")
    actions.resolve(actor, alert_id, resolution=resolution, note=note)
    return f"Alert {alert_id} is resolved."
