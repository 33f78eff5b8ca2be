"""Every detector, what it can see in each fleet, and which signals contain themselves."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.nodes.timekeeping import unheard_since
from console.pages.access import button, page
from console.pages.forms import whole_number
from runbooks.causes import containment
from runbooks.detection.coverage import Coverage, coverage, stopped_since
from runbooks.tuning import rules
from runbooks.tuning.queries import Tuned, list_detectors
from trust.actors import Actor


@dataclass(frozen=True)
class Row:
    tuned: Tuned
    states: Sequence[Coverage]


@page()
def detectors(request: HttpRequest, actor: Actor) -> HttpResponse:
    states = coverage(actor)
    rows = [
        Row(tuned, [each for each in states if each.detector == tuned.detector.name])
        for tuned in sorted(list_detectors(actor), key=lambda each: each.detector.signal)
    ]
    rates = {each.signal: each.per_hour for each in containment.list_containments(actor)}
    context = {
        "built_in": [row for row in rows if row.tuned.detector.signal != rules.SIGNAL],
        "rules": [row for row in rows if row.tuned.detector.signal == rules.SIGNAL],
        "rates": {signal: rates.get(signal, 0) for signal in containment.containable_signals()},
        "most_per_hour": containment.MAX_PER_HOUR,
        "detection_stopped_at": stopped_since(),
        "beat_unheard_since": unheard_since(),
    }
    return render(request, "pages/detectors/detectors.html", context)


@button
def contain(request: HttpRequest, actor: Actor, signal: str) -> str:
    per_hour = whole_number(request.POST, "per_hour") or 0
    containment.set_containment(actor, signal, per_hour=per_hour)
    if per_hour:
        return f"Pages of {signal} now set their own toggle, at most {per_hour} an hour."
    return f"Pages of {signal} now wait for a person."
