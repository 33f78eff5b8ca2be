"""The register of leaked credentials, and what responders do with it."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters

from console.pages.access import Attempt, button, page
from console.pages.filtering import filtered_page
from console.pages.forms import chosen, typed
from console.pages.paging import newest_first
from console.pages.periods import Period
from console.pages.selections import Selection
from console.pages.signals.secrets_detections import Detections
from console.pages.signals.secrets_entries import Shown
from ingest.credentials import actions
from ingest.credentials.entries import Entry
from ingest.credentials.models import LIVE, Credential
from ingest.credentials.queries import list_credentials, refused_findings
from runbooks.leaks.alerting import update_alerts
from trust.actors import Actor

_DEFAULT_RANGE = "24h"
_TABS = {
    "live": ("To rotate", LIVE),
    **{state.value: (state.label, (state,)) for state in Credential.State if state not in LIVE},
    "all": ("All", ()),
}


@page()
def secrets(request: HttpRequest, actor: Actor) -> HttpResponse:
    tab = chosen(request, "state", list(_TABS))

    def read(selection: Selection) -> dict[str, Any]:
        period = selection.period
        found = newest_first(request, list_credentials(actor, state=_TABS[tab][1]))
        return {
            "detections": Detections(selection),
            "refused": refused_findings(actor, period.start, period.end),
            "tabs": {name: label for name, (label, _) in _TABS.items()},
            "tab": tab,
            "credentials": [Shown(actor, Entry.of(row)) for row in found.rows],
            "next_cursor": found.next_cursor,
            "may_name": actor.scope.covers(""),
            "refresh_seconds": 5,
        }

    template = "pages/signals/secrets.html"
    return filtered_page(
        request, actor, template, read, own=["state"], default_range=_DEFAULT_RANGE
    )


@sensitive_post_parameters("value")
@page("POST")
def look_up(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Always redirects, so that no page is drawn from a request that holds the value."""
    attempt, address = Attempt(), reverse("secrets")
    with attempt.catching():
        found = actions.look_up(actor, typed(request, "value"))
        if found.entry:
            address = reverse("secret", args=[found.fingerprint])
        elif found.seen:
            address = Selection(actor, Period.last("30d")).having(fingerprint=found.fingerprint).url
        if found.seen:
            messages.error(request, f"That value was seen. Its fingerprint is {found.fingerprint}.")
        else:
            messages.success(
                request, f"Redaction never met that value. Its fingerprint is {found.fingerprint}."
            )
    if attempt.error:
        messages.error(request, attempt.error)
    return HttpResponseRedirect(address)


@sensitive_post_parameters("value")
@button
def name(request: HttpRequest, actor: Actor) -> str:
    which = {field: typed(request, field) for field in ("fingerprint", "value")}
    credential = actions.name_credential(actor, typed(request, "name"), **which).credential
    update_alerts()
    return f"{credential} is named {credential.name}." if credential.name else "The name is gone."


@button
def set_state(request: HttpRequest, actor: Actor, fingerprint: str) -> str:
    state, note = typed(request, "state"), typed(request, "note")
    credential = actions.set_state(actor, fingerprint, state, note=note).credential
    update_alerts()
    return f"{fingerprint} is marked as {credential.get_state_display().lower()}."
