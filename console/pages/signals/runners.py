"""The fleet: every runner, and whether it obeys the latest state."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, page
from console.pages.filtering import filtered_page
from console.pages.forms import chosen, typed, typed_tenants
from console.pages.selections import Selection
from console.pages.signals.probes import probe_grid
from fleet.runners.actions import retire_runner
from fleet.runners.queries import RunnerSummary, Status, get_runner, list_runners
from ingest.store.interface import Totals
from trust.actors import DEFAULT_FLEET, Actor, Right
from trust.tokens.actions import create_token

_MOST_ROWS = 500


@page()
def fleet(request: HttpRequest, actor: Actor) -> HttpResponse:
    tab = chosen(request, "status", ["all", *Status])
    return filtered_page(
        request, actor, "pages/signals/fleet.html", lambda among: _read(among, tab), own=["status"]
    )


@page(*READ_AND_WRITE)
def enrol(request: HttpRequest, actor: Actor) -> HttpResponse:
    """A runner enrols itself, with a token that is minted here."""
    actor.require(Right.ADMINISTER, tenant="")
    attempt, token, secret = Attempt(), None, ""
    if request.method == "POST":
        with attempt.catching():
            token, secret = create_token(
                actor,
                "runner",
                typed(request, "name"),
                fleet=typed(request, "fleet") or DEFAULT_FLEET,
                tenants=typed_tenants(request),
            )
    context = {"attempt": attempt, "token": token, "secret": secret}
    return render(request, "pages/signals/fleet/enrol.html", context, status=attempt.status)


@page(*READ_AND_WRITE)
def retire(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Right.RESPOND, tenant="")
    runner = get_runner(actor, request.GET.get("fleet", ""), request.GET.get("name", ""))
    attempt = Attempt()
    if request.method == "POST":
        with attempt.catching():
            retire_runner(actor, runner.fleet, runner.name, reason=typed(request, "reason"))
            messages.success(request, f"Retired {runner.name}.")
            return redirect("fleet")
    context = {"attempt": attempt, "runner": runner}
    return render(request, "pages/signals/fleet/retire.html", context, status=attempt.status)


def _read(selection: Selection, tab: str) -> dict[str, Any]:
    runners = [each for each in list_runners(selection.actor) if _is_selected(each, selection)]
    totals = {group.key: group.totals for group in selection.groups("fleet", "runner")}
    shown = sorted((each for each in runners if tab in ("all", each.status)), key=_urgency)
    counts = Counter(runner.status for runner in runners)
    return {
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
        "probes": probe_grid(selection),
        "left_out": len(shown[_MOST_ROWS:]),
        "unnumbered": any(not runner.stream.is_numbered for runner in shown),
        "may_retire": selection.actor.may(Right.RESPOND) and selection.actor.scope.covers(""),
        "refresh_seconds": selection.period.refresh_seconds,
    }


def _is_selected(runner: RunnerSummary, among: Selection) -> bool:
    """No other filter hides a row, since a silent runner has no events to match."""
    return all(
        value in among.equals.get(field, [value]) and value not in among.excludes.get(field, ())
        for field, value in (("fleet", runner.fleet), ("runner", runner.name))
    )


def _urgency(runner: RunnerSummary) -> int:
    """Trouble first, and the departed last."""
    if runner.status == Status.DEPARTED:
        return 3
    behind = runner.leases and not runner.up_to_date
    if runner.status == Status.SILENT or runner.not_enforcing or behind:
        return 0
    return 1 if runner.stream.missing or runner.stream.skewed_since or runner.dropped else 2
