"""What pages with a filter bar share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import render

from console.pages.access import Attempt
from console.pages.feed import feed_of
from console.pages.selections import Selection
from ingest.detectors.findings import NEGATION
from ingest.store.rows import FIELDS
from trust.actors import Actor
from trust.errors import Invalid


@dataclass(frozen=True)
class Chip:
    field: str
    verb: str
    value: str
    # The page without this condition.
    url: str


def filtered_page(
    request: HttpRequest, actor: Actor, template: str, read: Callable[[Selection], dict[str, Any]]
) -> HttpResponse:
    """Render what `read` finds. A filter that is refused stays in the bar, to be put right."""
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
    }
    with attempt.catching(Invalid):
        selection = Selection.requested(actor, query)
        context |= read(selection) | {"selection": selection, "period": selection.period}
        if selection.period.range and "cursor" not in request.GET:
            context |= {"refresh_seconds": selection.period.refresh_seconds, "feed": feed_of(actor)}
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
        if (field := name.removeprefix(NEGATION)) in FIELDS:
            rest = query.copy()
            del rest[name]
            words = " or ".join(value or "absent" for value in values)
            verb = "is" if field == name else "is not"
            chips.append(Chip(field, verb, words, f"{path}?{rest.urlencode()}"))
    return chips
