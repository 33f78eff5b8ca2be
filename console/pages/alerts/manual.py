"""Opening an alert by hand, about the events that the address selects."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, page
from console.pages.charts import History
from console.pages.forms import typed
from console.pages.selections import Selection
from console.pages.signals.events import EventRow
from ingest.detectors.findings import MAX_SAMPLES, Span
from ingest.filters import without
from ingest.queries import page_events
from runbooks.alerts.manual import open_alert
from trust.actors import Actor, Right


@page(*READ_AND_WRITE)
def new_alert(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Right.RESPOND)
    selection = Selection.requested(actor, without(request.GET, "cursor"))
    attempt = Attempt()
    if request.method == "POST":
        with attempt.catching():
            alert = open_alert(
                actor,
                title=typed(request, "title"),
                severity=typed(request, "severity"),
                series=_series(selection),
                span=Span(selection.period.start, selection.period.end),
            )
            return redirect(alert.path)
    samples = page_events(actor, selection.where, limit=MAX_SAMPLES).events
    context: dict[str, Any] = {
        "attempt": attempt,
        "selection": selection,
        "period": selection.period,
        "history": History(selection),
        "samples": [EventRow(event, selection) for event in samples],
    }
    return render(request, "pages/alerts/new.html", context, status=attempt.status)


def _series(selection: Selection) -> dict[str, list[str]]:
    series = {"q": [selection.text]} if selection.text else {}
    for name, value in selection.conditions:
        series.setdefault(name, []).append(value)
    return series
