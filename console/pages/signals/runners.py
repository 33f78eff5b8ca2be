"""The fleet: every runner, and whether it obeys the latest state."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages.access import page
from console.pages.forms import chosen
from console.pages.periods import requested_period
from console.pages.selections import Selection
from fleet.runners.queries import RunnerSummary, Status, list_runners
from ingest.store.interface import Totals
from trust.actors import Actor

_MOST_ROWS = 500


@page()
def fleet(request: HttpRequest, actor: Actor) -> HttpResponse:
    tab, period = chosen(request, "status", ["all", *Status]), requested_period(request.GET)
    runners, selection = list_runners(actor), Selection(actor, period)
    totals = {group.key: group.totals for group in selection.groups("fleet", "runner")}
    shown = sorted((each for each in runners if tab in ("all", each.status)), key=_urgency)
    counts = Counter(runner.status for runner in runners)
    context = {
        "tab": tab,
        "tabs": [(status.value, counts[status]) for status in Status],
        "known": len(runners),
        "rows": [
            (
                runner,
                totals.get((runner.fleet, runner.name), Totals()),
                selection.having(fleet=runner.fleet, runner=runner.name),
            )
            for runner in shown[:_MOST_ROWS]
        ],
        "left_out": max(len(shown) - _MOST_ROWS, 0),
        "period": period,
        "refresh_seconds": period.refresh_seconds,
    }
    return render(request, "pages/signals/fleet.html", context)


def _urgency(runner: RunnerSummary) -> int:
    """Trouble first, and the departed last."""
    behind = runner.leases and not runner.up_to_date
    if runner.status == Status.SILENT or runner.not_enforcing or behind:
        return 0
    return 2 if runner.status == Status.DEPARTED else 1
