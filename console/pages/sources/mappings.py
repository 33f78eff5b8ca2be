"""Writing a field mapping, and trying it on pasted samples."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.forms import typed
from ingest.mappings import actions
from ingest.mappings.queries import get_mapping
from ingest.previews import as_sent
from trust.actors import Actor, Right

_EXAMPLE = """\
# A path names where a field is. See docs/mappings.md.
fields:
  time: ts
  tool: call.name
  tenant: {from: org, default: shared}
  decision:
    from: outcome
    values: {ok: allow, refused: deny}
"""


@page(*READ_AND_WRITE)
def editor(request: HttpRequest, actor: Actor, name: str = "") -> HttpResponse:
    """A POST gets only the outcome back, since the samples in the form are not redacted."""
    if request.method != "POST":
        if not name:
            actor.require(Right.ADMINISTER, tenant="")
        text = get_mapping(actor, name).text if name else _EXAMPLE
        return render(request, "pages/sources/mapping.html", {"name": name, "text": text})
    attempt, text = Attempt(), request.POST.get("text", "")
    context: dict[str, Any] = {"attempt": attempt}
    with attempt.catching():
        if "save" in request.POST:
            saved = actions.save_mapping(
                actor, name or typed(request, "name"), text, is_new=not name
            )
            messages.success(request, f"Saved the mapping {saved.name}.")
            return HttpResponse(headers={"HX-Redirect": reverse("mapping", args=[saved.name])})
        events, context["report"] = actions.preview_mapping(actor, text, typed(request, "samples"))
        context["events"] = [_shown(as_sent(event)) for event in events]
    return render(request, "pages/sources/preview.html", context)


@button
def remove(request: HttpRequest, actor: Actor, name: str) -> str:
    actions.remove_mapping(actor, name)
    return f"Removed the mapping {name}."


def _shown(event: dict[str, Any]) -> list[tuple[str, Any]]:
    if event["id"].startswith("record-"):
        del event["id"]
    return [pair for pair in event.items() if pair[0] not in ("attributes", "redactions")]
