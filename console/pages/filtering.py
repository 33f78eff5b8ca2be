"""What pages with a filter bar share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import render

from console.pages.access import Attempt
from console.pages.feed import feed_of
from console.pages.periods import DEFAULT_RANGE, PARAMETERS
from console.pages.selections import Selection
from ingest.detectors.findings import NEGATION
from ingest.filters import only, without
from ingest.store.rows import FIELDS
from trust.actors import Actor
from trust.errors import Invalid

FILTERS = ("q", *FIELDS, *(NEGATION + name for name in FIELDS))


@dataclass(frozen=True)
class Chip:
    field: str
    verb: str
    value: str
    # The page without this condition.
    url: str


def filtered_page(
    request: HttpRequest,
    actor: Actor,
    template: str,
    read: Callable[[Selection], dict[str, Any]],
    *,
    own: Sequence[str] = (),
    default_range: str = DEFAULT_RANGE,
) -> HttpResponse:
    """Render what `read` finds. A filter that is refused stays in the bar, to be put right.

    `own` names the page's parameters that are no filters.
    """
    query = request.GET.copy()
    if "field" in query:
        return HttpResponseRedirect(f"{request.path}?{_with_new_condition(query).urlencode()}")
    query.pop("cursor", None)
    attempt = Attempt()
    context = {
        "attempt": attempt,
        "fields": sorted(FIELDS),
        "kept": [(name, value) for name, values in query.lists() for value in values],
        "chips": _chips(request.path, query),
        "unfiltered": f"{request.path}?{only(query, *PARAMETERS, *own).urlencode()}",
    }
    with attempt.catching(Invalid):
        selection = Selection.requested(actor, without(query, *own), default_range)
        context |= {"selection": selection, "period": selection.period}
        if selection.period.range and "cursor" not in request.GET:
            context |= {"refresh_seconds": selection.period.refresh_seconds, "feed": feed_of(actor)}
        context |= read(selection)
    return render(request, template, context, status=attempt.status)


def _with_new_condition(query: QueryDict) -> QueryDict:
    """The form sends `field=tool&value=shell`; the address should say `tool=shell`."""
    name = query["field"] if query.get("verb") != "not" else f"{NEGATION}{query['field']}"
    value = query.get("value", "")
    for own in ("field", "verb", "value"):
        query.pop(own, None)
    if name != "field" and value not in query.getlist(str(name)):
        query.appendlist(str(name), value)
    return query


def _chips(path: str, query: QueryDict) -> list[Chip]:
    chips = []
    for name, values in query.lists():
        url = f"{path}?{without(query, name).urlencode()}"
        if name == "q" and query["q"]:
            chips.append(Chip("text", "has", str(query["q"]), url))
        elif (field := name.removeprefix(NEGATION)) in FIELDS:
            words = " or ".join(value or "absent" for value in values)
            verb = "is" if field == name else "is not"
            chips.append(Chip(field, verb, words, url))
    return chips
