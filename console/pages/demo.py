"""The demo's own page. Its addresses are routed only in the demo."""

from django.contrib import auth
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from console.demo import actions, board
from console.demo.incidents import INCIDENTS, Incident
from console.pages.access import button, page
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import list_alerts
from runbooks.alerts.signals import SIGNALS
from trust.actors import Actor


@page()
def demo(request: HttpRequest, actor: Actor) -> HttpResponse:
    runs = board.runs()
    rows = [
        (incident, SIGNALS[incident.signal], run, run and _alert_of(actor, incident, run))
        for incident in INCIDENTS.values()
        for run in [runs.get(incident.name)]
    ]
    return render(request, "pages/demo.html", {"rows": rows, "refresh_seconds": 2})


@button
def start(request: HttpRequest, actor: Actor, name: str) -> str:
    return f"“{actions.start_incident(actor, name).title}” has started. Its alert follows shortly."


@button
def call_off(request: HttpRequest, actor: Actor, name: str) -> str:
    return f"“{actions.call_off_incident(actor, name).title}” is called off."


@button
def act_as(request: HttpRequest, actor: Actor) -> str:
    user = actions.act_as(actor, request.POST.get("role", ""))
    auth.login(request, user)
    return f"You are now {user.name}."


def _alert_of(actor: Actor, incident: Incident, run: board.Run) -> Alert | None:
    """Its finding may have joined another signal's alert."""
    own = Q(findings__signal=incident.signal, findings__last_seen_at__gte=run.started_at)
    marks = Q(**{f"findings__{name}": value for name, value in incident.known_by.items()})
    return list_alerts(actor).filter(own & marks).order_by("id").first()


urlpatterns = [
    path("demo", demo, name="demo"),
    path("demo/act-as", act_as, name="demo-act-as"),
    path("demo/incidents/<slug:name>/start", start, name="demo-start"),
    path("demo/incidents/<slug:name>/call-off", call_off, name="demo-call-off"),
]
