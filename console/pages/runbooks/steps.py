"""The runbook on an alert's page, and the draft report once it is resolved."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString

from console.pages.access import button, page
from console.pages.alerts.deciding import typed_note
from console.pages.alerts.offers import toggle_form_url
from console.pages.forms import typed
from console.pages.selections import Selection
from fleet.toggles.kinds import KINDS
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import get_alert
from runbooks.procedures.actions import record_step
from runbooks.procedures.filling import Values, rendered
from runbooks.procedures.plans import PlannedStep, plan_for, runbooks_for
from runbooks.procedures.queries import list_runbooks
from runbooks.procedures.report import draft_report
from trust.actors import Actor


@dataclass(frozen=True)
class ShownStep:
    planned: PlannedStep
    text: SafeString
    # A check's events, or the form that shows an action's reach.
    url: str
    warning: str


def runbook_details(request: HttpRequest, actor: Actor, alert: Alert) -> dict[str, Any]:
    """The one that the address names, or the one last worked on, or the best suited."""
    suited, known = runbooks_for(actor, alert), {each.name: each for each in list_runbooks(actor)}
    begun = alert.steps.order_by("-id").values_list("runbook", flat=True)[:1]
    wanted = [request.GET.get("runbook"), *begun, *(each.name for each in suited)]
    if (name := next((name for name in wanted if name in known), None)) is None:
        return {}
    plan = plan_for(actor, alert, name)
    return {
        "plan": plan,
        "steps": [_shown(actor, alert, each, plan.values) for each in plan.steps],
        "next_step": next((each for each in plan.steps if not each.record), None),
        "suited": suited,
        "unsuited": [each for each in known.values() if each not in suited],
    }


def _shown(actor: Actor, alert: Alert, planned: PlannedStep, values: Values) -> ShownStep:
    url = warning = ""
    if planned.series is not None and planned.span:
        url = Selection.of(actor, planned.series, planned.span).url
    elif planned.toggle:
        url, warning = toggle_form_url(alert, planned.toggle), KINDS[planned.toggle["kind"]].warning
    elif planned.step.kind == "action":
        url = toggle_form_url(alert, {"kind": planned.step.terms["kind"][0], "fleet": alert.fleet})
    return ShownStep(planned, rendered(planned.step.text, values), url, warning)


@button
def record(request: HttpRequest, actor: Actor, alert_id: int) -> str:
    named = {name: typed(request, name) for name in ("runbook", "step", "outcome", "version")}
    done = record_step(
        actor,
        alert_id,
        note=typed_note(request),
        effect=request.POST.get("effect", ""),
        confirmed="confirmed" in request.POST,
        **named,
    )
    has_toggle = " Its toggle is set." if done.toggle_id else ""
    return f"{done.get_outcome_display()}: {done.title}.{has_toggle}"


@page()
def report(request: HttpRequest, actor: Actor, alert_id: int) -> HttpResponse:
    draft = draft_report(actor, alert_id)
    if "download" in request.GET:
        saved_as = {"Content-Disposition": f'attachment; filename="alert-{alert_id}.md"'}
        return HttpResponse(draft, "text/markdown; charset=utf-8", headers=saved_as)
    context = {"alert": get_alert(actor, alert_id), "draft": draft}
    return render(request, "pages/runbooks/report.html", context)
