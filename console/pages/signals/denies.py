"""The deny rate of one feed, who and what it is made of, and how it stood the period before."""

from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse

from console.pages.access import page
from console.pages.breakdowns import SharedRead, breakdown
from console.pages.charts import History
from console.pages.filtering import filtered_page
from console.pages.marks import marks_in
from console.pages.mixes import mix_chart
from console.pages.selections import Selection
from console.pages.signals.anomalies import anomalies_in
from console.pages.signals.deny_feeds import deny_feeds
from trust.actors import Actor

_SPLITS = ("reason", "role", "endpoint", "tool")
_COMBINED = ("reason", "role", "endpoint")
_ROWS = 10


@page()
def denies(request: HttpRequest, actor: Actor) -> HttpResponse:
    def read(selection: Selection) -> dict[str, Any]:
        feeds = deny_feeds(selection)
        asked = [feed for feed in feeds if feed.name == request.GET.get("feed")]
        shown = next(iter(asked or feeds), None)
        return {
            "anomalies": anomalies_in(selection, "deny_rate"),
            "feeds": feeds,
            "shown": shown,
            "counts_only": shown is not None and shown.counts_only,
            **_figures(shown.share.selection if shown else selection),
        }

    return filtered_page(request, actor, "pages/signals/denies.html", read, own=["feed"])


def _figures(selection: Selection) -> dict[str, Any]:
    marks = marks_in(selection.actor, selection.period)
    history, before = History(selection, marks), History(selection.previous)
    denied = selection.denied
    reasons = denied.over_time("reason")
    split = partial(breakdown, selection, limit=_ROWS, compare=True, shared=SharedRead(*_COMBINED))
    return {
        "selection": selection,
        "history": history,
        "before": before,
        "rate_chart": history.deny_rate_against(before),
        "reasons": mix_chart(denied, "reason", reasons, marks, blank="Nothing was denied"),
        "breakdowns": [split(name) for name in _SPLITS],
        "combined": split(*_COMBINED),
    }
