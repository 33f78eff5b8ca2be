"""The deny rate, and who and what it is made of."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from console.pages.access import page
from console.pages.breakdowns import breakdown
from console.pages.charts import History
from console.pages.filtering import filtered_page
from console.pages.marks import marks_in
from console.pages.selections import Selection
from trust.actors import Actor

_SPLITS = ("reason", "role", "endpoint", "tool")
_ROWS = 10


@page()
def denies(request: HttpRequest, actor: Actor) -> HttpResponse:
    return filtered_page(request, actor, "pages/signals/denies.html", _read)


def _read(selection: Selection) -> dict[str, Any]:
    return {
        "history": History(selection, marks_in(selection.actor, selection.period)),
        "breakdowns": [breakdown(selection, name, limit=_ROWS) for name in _SPLITS],
        "combined": breakdown(selection, "reason", "role", "endpoint", limit=_ROWS),
    }
