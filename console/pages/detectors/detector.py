"""One detector's thresholds, and what others would have done."""

from datetime import datetime

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.forms import typed
from fleet.states.queries import get_fleet, list_fleets
from ingest.detectors.interface import Detector
from runbooks.detection.coverage import coverage
from runbooks.tuning import actions, rules
from runbooks.tuning.queries import get_detector, get_preview
from trust.actors import Actor
from trust.errors import Invalid


@page(*READ_AND_WRITE)
def detector(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    if fleet := request.GET.get("fleet", ""):
        get_fleet(actor, fleet)
    tuned, attempt, asked = get_detector(actor, name, fleet), Attempt(), None
    if request.method == "POST":
        with attempt.catching():
            limits = _typed_limits(request, tuned.detector)
            if "save" in request.POST:
                reason = typed(request, "reason")
                actions.tune_detector(actor, name, fleet=fleet, limits=limits, reason=reason)
                messages.success(request, "Saved. The next window is judged by these thresholds.")
                return HttpResponseRedirect(request.get_full_path())
            asked = actions.preview_detector(actor, name, fleet=fleet, limits=limits)
    context = {
        "tuned": tuned,
        "detector": tuned.detector,
        "is_rule": tuned.detector.signal == rules.SIGNAL,
        "fleet": fleet,
        "fleets": [each.name for each in list_fleets(actor)],
        "states": [each for each in coverage(actor) if each.detector == name],
        "fields": [
            {
                "threshold": each,
                "value": request.POST.get(each.name, _written(tuned.limits[each.name])),
                "default": _written(each.default),
            }
            for each in tuned.detector.thresholds
        ],
        "attempt": attempt,
        "preview": asked,
    }
    return render(request, "pages/detectors/detector.html", context, status=attempt.status)


@page()
def preview(request: HttpRequest, actor: Actor, preview_id: int) -> HttpResponse:
    found = get_preview(actor, preview_id)
    firings = [each | {"time": datetime.fromisoformat(each["time"])} for each in found.firings]
    return render(request, "pages/detectors/preview.html", {"preview": found, "firings": firings})


@button
def switch(request: HttpRequest, actor: Actor, name: str) -> str:
    enabled, fleet = typed(request, "enabled") == "yes", typed(request, "fleet")
    actions.tune_detector(
        actor, name, fleet=fleet, enabled=enabled, reason=typed(request, "reason")
    )
    return "Switched on." if enabled else "Switched off. A second person will review this."


def _typed_limits(request: HttpRequest, detector: Detector) -> dict[str, float]:
    """A blank field stands for the default."""
    limits = {}
    for threshold in detector.thresholds:
        try:
            limits[threshold.name] = float(typed(request, threshold.name) or threshold.default)
        except ValueError:
            raise Invalid(f"“{threshold.label}” is a number, such as 20 or 0.5.") from None
    return limits


def _written(number: float) -> str:
    return f"{number:.15g}"
