"""Silences: those in force, those that have ended, and starting one."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.forms import typed
from console.pages.paging import newest_first
from runbooks.alerts.signals import SIGNALS
from runbooks.silences.actions import LONGEST, SILENCEABLE, end_silence, start_silence
from runbooks.silences.queries import list_silences
from trust.actors import Actor, Right
from trust.errors import Forbidden, Invalid

_LENGTHS = {
    "1 hour": timedelta(hours=1),
    "8 hours": timedelta(hours=8),
    "24 hours": timedelta(hours=24),
    "7 days": timedelta(days=7),
    f"{LONGEST.days} days": LONGEST,
}
_TERMS = ("signal", "reason", "detector", "fleet", "tenant")


@page(*READ_AND_WRITE)
def silences(request: HttpRequest, actor: Actor) -> HttpResponse:
    """An address with `signal` opens the form filled in."""
    attempt = Attempt()
    if request.method == "POST":
        actor.require(Right.RESPOND)
        with attempt.catching(Invalid, Forbidden):
            if (length := _LENGTHS.get(typed(request, "length"))) is None:
                raise Invalid(f"A silence lasts one of {', '.join(_LENGTHS)}.")
            terms = {name: typed(request, name) for name in _TERMS}
            silence = start_silence(actor, expires_at=timezone.now() + length, **terms)
            messages.success(request, f"Silenced: {silence}.")
            return redirect("silences")
    ended = list_silences(actor).filter(expires_at__lte=timezone.now())
    context = {
        "attempt": attempt,
        "form": request.POST or request.GET,
        "signals": {signal: SIGNALS[signal] for signal in SILENCEABLE},
        "lengths": _LENGTHS,
        "current": list(list_silences(actor, in_force=True)),
        "ended": newest_first(request, ended),
    }
    return render(request, "pages/alerts/silences.html", context, status=attempt.status)


@button
def end(request: HttpRequest, actor: Actor, silence_id: int) -> str:
    return f"Silence ended: {end_silence(actor, silence_id)}."
