"""Toggles: what is in force, how far each has come, and setting one by hand."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.forms import typed
from console.pages.paging import newest_first
from console.pages.periods import Period
from console.pages.selections import Selection
from fleet.toggles import actions, queries
from fleet.toggles.models import Toggle
from trust.actors import Actor
from trust.errors import Forbidden, Invalid, Unavailable

_LIMITS = ("fleet", "tenant", "runner")
# For this long a lift stays among the toggles in force, to be seen arriving.
_FRESH_LIFT = timedelta(minutes=5)


@dataclass(frozen=True)
class Offer:
    """A toggle that is not set yet."""

    toggle: Toggle
    calls: Selection
    # None while events cannot be read.
    reach: queries.Reach | None


def reach_of(actor: Actor, *, kind: str, target: str, **limits: str) -> Offer:
    reach, now = None, timezone.now()
    with suppress(Unavailable):
        reach = queries.reach(actor, kind=kind, target=target, **limits)
    calls = Selection(actor, Period(now - queries.REACH_SPAN, now)).having(
        type="tool_call", tool=target, **{name: value for name, value in limits.items() if value}
    )
    return Offer(Toggle(kind=kind, target=target, **limits), calls, reach)


def outcome_of_setting(toggle: Toggle, created: bool) -> str:
    return (
        f"Toggle set: {toggle}."
        if created
        else f"{toggle.created_by} had set this already: {toggle}."
    )


@page(*READ_AND_WRITE)
def toggles(request: HttpRequest, actor: Actor) -> HttpResponse:
    attempt = Attempt()
    if request.method == "POST":
        with attempt.catching(Invalid, Forbidden):
            values = {name: typed(request, name) for name in ("target", "reason", *_LIMITS)}
            outcome = actions.set_toggle(
                actor, kind=Toggle.Kind.DISABLE_TOOL, alert_id=None, **values
            )
            messages.success(request, outcome_of_setting(*outcome))
            return redirect("toggles")
    fresh = queries.list_toggles(actor).filter(lifted_at__gt=timezone.now() - _FRESH_LIFT)
    current = [*queries.list_toggles(actor, in_force=True), *fresh]
    context = {
        "attempt": attempt,
        "current": [(toggle, queries.rollout(actor, toggle)) for toggle in current],
        "lifted": newest_first(request, queries.list_toggles(actor, in_force=False)),
        "refresh_seconds": 2,
    }
    return render(request, "pages/toggles.html", context, status=attempt.status)


@page()
def toggle(request: HttpRequest, actor: Actor, toggle_id: int) -> HttpResponse:
    toggle = queries.get_toggle(actor, toggle_id)
    context = {"toggle": toggle, "rollout": queries.rollout(actor, toggle), "refresh_seconds": 2}
    return render(request, "pages/toggle.html", context)


@page()
def preview(request: HttpRequest, actor: Actor) -> HttpResponse:
    """The reach of the toggle that is being typed."""
    attempt, offer = Attempt(), None
    values = {name: request.GET.get(name, "").strip() for name in ("target", *_LIMITS)}
    if values["target"]:
        with attempt.catching(Invalid, Forbidden):
            offer = reach_of(actor, kind=Toggle.Kind.DISABLE_TOOL, **values)
    return render(request, "pages/toggles/preview.html", {"attempt": attempt, "offer": offer})


@button
def lift(request: HttpRequest, actor: Actor, toggle_id: int) -> str:
    return f"Toggle lifted: {actions.lift_toggle(actor, toggle_id)}."
