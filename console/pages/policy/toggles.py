"""Toggles: what is in force, how far each has come, and setting one by hand."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.forms import typed, whole_number
from console.pages.paging import newest_first
from console.pages.periods import Period
from console.pages.policy.approvals import review_of
from console.pages.policy.toggle_forms import (
    chosen_expiry,
    chosen_spec,
    form_context,
    is_filled_in,
    typed_terms,
)
from console.pages.selections import Selection
from fleet.reviews.models import ExceptionRecord
from fleet.reviews.queries import list_exceptions
from fleet.toggles import actions, queries
from fleet.toggles.drafts import draft_toggle
from fleet.toggles.models import SCOPES, Toggle
from fleet.toggles.reaching import REACH_SPAN, Reach
from runbooks.alerts.queries import get_alert
from trust.actors import Actor
from trust.errors import Conflict, Forbidden, Invalid, NotFound, Unavailable

# For this long a lift stays among the toggles in force, to be seen arriving.
_FRESH_LIFT = timedelta(minutes=5)


@dataclass(frozen=True)
class Offer:
    """A toggle that is not set yet."""

    toggle: Toggle
    calls: Selection
    # None while events cannot be read.
    reach: Reach | None


def reach_of(actor: Actor, *, kind: str, **terms: Any) -> Offer:
    toggle, reach = draft_toggle(kind, **terms), None
    with suppress(Unavailable):
        reach = queries.reach(actor, kind=kind, **terms)
    return Offer(toggle, _calls_reached(actor, toggle), reach)


def _calls_reached(actor: Actor, toggle: Toggle) -> Selection:
    spec, now = toggle.spec, timezone.now()
    fields = {name: getattr(toggle, name) for name in (*SCOPES, "session", "user")}
    fields["tool"] = toggle.target if spec.target_holds == "tool" else ""
    excludes = {"role": toggle.roles, "destination": [""] if spec.egress_only else []}
    return Selection(
        actor,
        Period(now - REACH_SPAN, now),
        excludes={name: values for name, values in excludes.items() if values},
        # No filter matches subdomains, and a search comes closest.
        text=toggle.target if spec.target_holds == "host" else "",
    ).having(type=spec.event_types, **{name: value for name, value in fields.items() if value})


def outcome_of_setting(toggle: Toggle, created: bool) -> str:
    return (
        f"Toggle set: {toggle}."
        if created
        else f"{toggle.created_by} had set this already: {toggle}."
    )


@page(*READ_AND_WRITE)
def toggles(request: HttpRequest, actor: Actor) -> HttpResponse:
    """An address with `kind` and its terms, or with `alert`, opens the form filled in."""
    attempt, form = Attempt(), request.POST or request.GET
    alert_id = whole_number(form, "alert")
    alert = get_alert(actor, alert_id) if alert_id is not None else None
    if request.method == "POST":
        with attempt.catching(Invalid, Conflict, Forbidden, NotFound):
            outcome = actions.set_toggle(
                actor,
                kind=chosen_spec(form).kind,
                reason=typed(request, "reason"),
                expires_at=chosen_expiry(form),
                confirmed="confirmed" in form,
                alert_id=alert_id,
                **typed_terms(form),
            )
            messages.success(request, outcome_of_setting(*outcome))
            return redirect(alert.path if alert else "toggles")
    fresh = queries.list_toggles(actor).filter(lifted_at__gt=timezone.now() - _FRESH_LIFT)
    current = [*queries.list_toggles(actor, in_force=True), *fresh]
    context = {
        "attempt": attempt,
        "current": [(toggle, queries.rollout(actor, toggle)) for toggle in current],
        "lifted": newest_first(request, queries.list_toggles(actor, in_force=False)),
        "refresh_seconds": 2,
        "alert": alert,
        **form_context(form),
    }
    return render(request, "pages/policy/toggles.html", context, status=attempt.status)


@page()
def toggle(request: HttpRequest, actor: Actor, toggle_id: int) -> HttpResponse:
    toggle = queries.get_toggle(actor, toggle_id)
    kinds = (ExceptionRecord.Kind.TOGGLE_LIFTED, ExceptionRecord.Kind.AUTO_CONTAINMENT)
    own = list_exceptions(actor).filter(kind__in=kinds, subject=str(toggle.pk))
    context = {
        "toggle": toggle,
        "rollout": queries.rollout(actor, toggle),
        "review": review_of(actor, min(own, key=lambda each: not each.open, default=None)),
        "refresh_seconds": 2,
    }
    return render(request, "pages/policy/toggle.html", context)


@page()
def preview(request: HttpRequest, actor: Actor) -> HttpResponse:
    """The reach of the toggle that is being typed."""
    attempt, offer = Attempt(), None
    with attempt.catching(Invalid, Forbidden):
        spec, terms = chosen_spec(request.GET), typed_terms(request.GET)
        if is_filled_in(spec, terms):
            offer = reach_of(actor, kind=spec.kind, **terms)
    return render(
        request, "pages/policy/toggles/preview.html", {"attempt": attempt, "offer": offer}
    )


@page()
def fields(request: HttpRequest, actor: Actor) -> HttpResponse:
    """The part of the form that depends on the kind."""
    return render(request, "pages/policy/toggles/fields.html", form_context(request.GET))


@button
def lift(request: HttpRequest, actor: Actor, toggle_id: int) -> str:
    return f"Toggle lifted: {actions.lift_toggle(actor, toggle_id)}."
