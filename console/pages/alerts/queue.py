"""The escalation queue."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages.access import page
from console.pages.alerts.deciding import dialog_context
from console.pages.feed import feed_of
from console.pages.forms import chosen, whole_number
from console.pages.paging import PAGE_SIZE, Rows, newest_first
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import UNRESOLVED, by_urgency, list_alerts
from runbooks.alerts.signals import SIGNALS
from trust.actors import Actor

_TABS = {"unresolved": UNRESOLVED, "resolved": (Alert.Status.RESOLVED,), "all": ()}


@page()
def queue(request: HttpRequest, actor: Actor) -> HttpResponse:
    tab = chosen(request, "status", list(_TABS))
    filters = {name: request.GET.get(name, "") for name in ("signal", "severity", "owner")}
    alerts = list_alerts(actor, status=_TABS[tab], **filters)
    context = {
        "tabs": list(_TABS),
        "tab": tab,
        "filters": {name: value for name, value in filters.items() if value},
        "signals": SIGNALS,
        "alerts": (_most_urgent if tab == "unresolved" else newest_first)(request, alerts),
        "feed": feed_of(actor),
        "refresh_seconds": 5,
        **dialog_context(request, actor),
    }
    return render(request, "pages/alerts/queue.html", context)


def _most_urgent(request: HttpRequest, alerts: QuerySet[Alert]) -> Rows[Alert]:
    """Urgency changes, so the cursor is only a place in the queue."""
    start = whole_number(request.GET, "cursor") or 0
    end = start + PAGE_SIZE
    found = list(by_urgency(alerts)[start : end + 1])
    return Rows(found[:PAGE_SIZE], str(end) if len(found) > PAGE_SIZE else None)
