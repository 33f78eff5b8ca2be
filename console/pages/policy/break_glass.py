"""Break-glass: asking for a grant, answering, and its log."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.evidence.audit import line_of
from console.pages.forms import listed, typed, whole_number
from console.pages.paging import newest_first
from console.pages.periods import Period
from console.pages.policy.approvals import review_of
from console.pages.selections import Selection
from console.pages.signals.events import EventRow
from fleet.grants import actions
from fleet.grants.models import IDENTITY, MAX_MINUTES, Grant, GrantStatus
from fleet.grants.progress import grant_rollout
from fleet.grants.queries import get_grant, grant_log, list_grants, why_not_approve_grant
from trust.actors import Actor, Right
from trust.errors import Forbidden, Invalid, NotFound, Unavailable

_TOUCHED_BY = ("type", "tool", "destination", "resource")
_EVENTS_SHOWN = 20
_MARGIN = timedelta(hours=1)


@page(*READ_AND_WRITE)
def grants(request: HttpRequest, actor: Actor) -> HttpResponse:
    attempt = Attempt()
    if request.method == "POST":
        with attempt.catching(Invalid, NotFound, Forbidden):
            grant = _request(request, actor)
            messages.success(request, _outcome(grant))
            return redirect("grant", grant.pk)
    context = {
        "attempt": attempt,
        "grants": newest_first(request, list_grants(actor)),
        "kinds": Grant.Kind.choices,
        "max_minutes": MAX_MINUTES,
        "refresh_seconds": 5,
    }
    return render(request, "pages/policy/grants.html", context, status=attempt.status)


@page()
def grant(request: HttpRequest, actor: Actor, grant_id: int) -> HttpResponse:
    grant = get_grant(actor, grant_id)
    context = {
        "grant": grant,
        "rollout": grant_rollout(actor, grant),
        "why_not": why_not_approve_grant(actor, grant),
        "review": review_of(actor, grant.exception),
        "may_read_log": actor.may(Right.READ_AUDIT),
        "may_end": actor.may(Right.RESPOND) or actor.may(Right.APPROVE),
        "refresh_seconds": 5,
    }
    if grant.started_at and context["may_read_log"]:
        # It can be revoked while events cannot be read.
        with suppress(Unavailable):
            context |= _log(actor, grant)
    return render(request, "pages/policy/grant.html", context)


@button
def approve(request: HttpRequest, actor: Actor, grant_id: int) -> str:
    return _outcome(actions.approve_grant(actor, grant_id, reason=typed(request, "reason")))


@button
def declare(request: HttpRequest, actor: Actor, grant_id: int) -> str:
    """Start one's own request that nobody has answered."""
    waiting = get_grant(actor, grant_id)
    if waiting.requested_by != actor.label:
        raise Forbidden(f"Only {waiting.requested_by} can declare this request an emergency.")
    if waiting.status != GrantStatus.WAITING:
        return _outcome(waiting)
    terms = {name: getattr(waiting, name) for name in IDENTITY}
    return _outcome(actions.request_grant(actor, reason=waiting.reason, emergency=True, **terms)[0])


@button
def revoke(request: HttpRequest, actor: Actor, grant_id: int) -> str:
    return _outcome(actions.revoke_grant(actor, grant_id, reason=typed(request, "reason")))


def _request(request: HttpRequest, actor: Actor) -> Grant:
    terms: dict[str, Any] = {name: typed(request, name) for name in ("kind", "reason", "fleet")}
    # The form hides these for the other kind, and still sends them.
    if terms["kind"] == Grant.Kind.SANDBOX:
        terms |= {name: typed(request, name) for name in ("tenant", "user", "session")}
        terms |= {name: listed(typed(request, name)) for name in ("tools", "hosts")}
    minutes, emergency = whole_number(request.POST, "minutes") or 0, "emergency" in request.POST
    return actions.request_grant(actor, minutes=minutes, emergency=emergency, **terms)[0]


def _outcome(grant: Grant) -> str:
    if grant.status == GrantStatus.WAITING:
        return f"Sent for approval: {grant}."
    if grant.status == GrantStatus.ACTIVE:
        return f"Granted for {grant.minutes} min: {grant}."
    return f"{grant.status.capitalize()}: {grant}."


def _log(actor: Actor, grant: Grant) -> dict[str, Any]:
    log = grant_log(actor, grant)
    # As wide as the log, which allows for runners' clocks and for a revocation that came late.
    period = Period(log.start - _MARGIN, timezone.now() + _MARGIN)
    carrying = Selection(actor, period).having(grant=grant.uid)
    return {
        "log": log,
        "carrying": carrying,
        "touched": [
            (each, carrying.having(**{name: getattr(each, name) for name in _TOUCHED_BY}).url)
            for each in log.touched
        ],
        "events": [EventRow(event, carrying) for event in log.events[:_EVENTS_SHOWN]],
        "lines": [line_of(entry) for entry in log.actions],
    }
