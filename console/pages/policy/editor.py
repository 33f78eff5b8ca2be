"""Editing a bundle.

The text stays in the browser until it is saved: replies hold only the verdict on it, so a secret
that was pasted into it is neither kept nor sent back.
"""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from console.pages.access import READ_AND_WRITE, page
from console.pages.forms import typed
from fleet.bundles.actions import InvalidBundle, parsed_bundle, save_version
from fleet.bundles.drafting import draft_bundle
from fleet.bundles.models import bundle_of
from fleet.bundles.queries import get_version, newest_version
from sandwatch.policy.changes import compare
from trust.actors import DEFAULT_FLEET, Actor, Right
from trust.errors import Refused


@page(*READ_AND_WRITE)
def editor(request: HttpRequest, actor: Actor) -> HttpResponse:
    """It starts from the version `from`, or else from the traffic of `fleet`."""
    actor.require(Right.CHANGE_POLICY, tenant="")
    if request.method == "POST":
        return _verdict(request, actor)
    if label := request.GET.get("from"):
        base = get_version(actor, label)
        context = {"source": base.source, "base": base, "newest": newest_version(base.name)}
    else:
        draft = draft_bundle(actor, request.GET.get("fleet") or DEFAULT_FLEET)
        context = {"source": draft.source, "draft": draft}
    return render(request, "pages/policy/editor.html", context)


def _verdict(request: HttpRequest, actor: Actor) -> HttpResponse:
    source = request.POST.get("source", "").replace("\r\n", "\n")
    context: dict[str, Any] = {}
    try:
        bundle = parsed_bundle(source)
        # After a rollback the newest version is the bad one, and not what is being edited.
        label = request.GET.get("from", "")
        is_same = label.partition("@")[0] == bundle.name
        base = get_version(actor, label) if is_same else newest_version(bundle.name)
        context = {"base": base, "diff": compare(bundle_of(base), bundle)}
        if "save" in request.POST:
            return _save(request, actor, source)
    except InvalidBundle as error:
        context["problems"] = error.problems
    except Refused as refusal:
        context["error"] = str(refusal)
    return render(request, "pages/policy/policies/verdict.html", context)


def _save(request: HttpRequest, actor: Actor, source: str) -> HttpResponse:
    version, created = save_version(
        actor,
        source=source,
        changelog=typed(request, "changelog"),
        ticket=typed(request, "ticket"),
        based_on=typed(request, "based_on"),
    )
    outcome = f"Saved {version}." if created else f"{version} has this content already."
    messages.success(request, f"{outcome} Saving deploys nothing.")
    address = reverse("version", args=[version.label])
    if fleet := request.GET.get("fleet"):
        address = f"{reverse('deploying')}?{urlencode({'fleet': fleet, 'version': version.label})}"
    return HttpResponse(status=204, headers={"HX-Redirect": address})
