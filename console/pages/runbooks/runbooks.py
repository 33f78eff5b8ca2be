"""The runbooks, to be read before they are needed."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages.access import page
from runbooks.procedures.filling import filled, rendered
from runbooks.procedures.queries import get_runbook, list_runbooks, operators_shelf, shelf_problems
from trust.actors import Actor


@page()
def runbooks(request: HttpRequest, actor: Actor) -> HttpResponse:
    context = {
        "runbooks": list_runbooks(actor),
        "own": operators_shelf(actor).runbooks,
        "problems": shelf_problems(actor),
    }
    return render(request, "pages/runbooks/runbooks.html", context)


@page()
def runbook(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    runbook = get_runbook(actor, name)
    context = {
        "runbook": runbook,
        "own": operators_shelf(actor).runbooks,
        "steps": [
            (each, filled(each.title, {}), rendered(each.text, {})) for each in runbook.steps
        ],
    }
    return render(request, "pages/runbooks/runbook.html", context)
