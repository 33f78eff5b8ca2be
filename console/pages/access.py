"""What every view shares: who is asking, and how a refusal is shown."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from http import HTTPStatus
from typing import Any, cast
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import defaults
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from console.pages import zones
from trust.actors import Actor
from trust.errors import Conflict, Invalid, NotFound, Refused
from trust.outages import OUTAGES, refusal_for
from trust.people.models import User

View = Callable[..., HttpResponse]

READ = ("GET", "HEAD")
READ_AND_WRITE = (*READ, "POST")
_BAD_INPUT = (Invalid, Conflict, NotFound)
_HEADINGS = {
    400: "That request is not valid",
    403: "You do not have access",
    404: "Nothing here",
    503: "Sandwatch is busy",
}


def public_page(*methods: str) -> Callable[[View], View]:
    """A view that anyone may call. Whatever it is refused becomes an error page."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
            try:
                if any("\x00" in value for value in _submitted_text(request)):
                    raise Invalid("The request holds a NUL character.")
                return _in_time_zone(view, request, arguments)
            except OUTAGES as error:
                return _error_page(request, refusal_for(error))
            except Refused as refusal:
                return _error_page(request, refusal)

        return never_cache(require_http_methods(list(methods or READ))(guarded))

    return decorate


def page(*methods: str) -> Callable[[View], View]:
    """A view for people who have signed in. It gets their actor after the request."""

    def decorate(view: View) -> View:
        @wraps(view)
        def signed_in(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if not request.user.is_authenticated:
                return _to_sign_in(request)
            return view(request, actor_of(request), **arguments)

        return public_page(*methods)(signed_in)

    return decorate


def button(change: Callable[..., str]) -> View:
    """A POST that makes one change, says what it did, and leads back to the page it came from."""

    @wraps(change)
    def view(request: HttpRequest, actor: Actor, **arguments: Any) -> HttpResponse:
        try:
            messages.success(request, change(request, actor, **arguments))
        except _BAD_INPUT as refusal:
            messages.error(request, str(refusal))
        return HttpResponseRedirect(next_path(request))

    return page("POST")(view)


@dataclass
class Attempt:
    """How a form fared. A refused one is shown again with the cause and what was typed."""

    error: str = ""
    status: int = 200

    @contextmanager
    def catching(self, *kinds: type[Refused]) -> Iterator[None]:
        caught = kinds or _BAD_INPUT
        try:
            yield
        except caught as refusal:
            self.error, self.status = str(refusal), refusal.status


def server_error(request: HttpRequest) -> HttpResponse:
    """Middleware reads the database too, and an outage there is no fault of ours."""
    if isinstance(error := sys.exception(), OUTAGES):
        return _error_page(request, refusal_for(error))
    return defaults.server_error(request)


def actor_of(request: HttpRequest) -> Actor:
    return cast(User, request.user).actor


def is_refresh(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def next_path(request: HttpRequest) -> str:
    """Where the request asks to go next, provided that it is a page of this console."""
    path = request.POST.get("next") or request.GET.get("next", "")
    is_ours = path.startswith("/") and url_has_allowed_host_and_scheme(path, allowed_hosts=None)
    return path if is_ours and path.isprintable() else "/"


def _in_time_zone(view: View, request: HttpRequest, arguments: dict[str, Any]) -> HttpResponse:
    """Changes stay in UTC, so that what they store and send does not depend on who made them."""
    if request.method not in READ:
        return view(request, **arguments)
    zone = zones.requested_zone(request)
    with timezone.override(zone):
        response = view(request, **arguments)
    if zones.PARAMETER in request.GET and not is_refresh(request):
        zones.remember_zone(response, zone)
    return response


def _submitted_text(request: HttpRequest) -> Iterator[str]:
    yield request.path
    for submitted in (request.GET, request.POST):
        for name, values in submitted.lists():
            yield from (name, *map(str, values))


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    wanted = request.get_full_path() if request.method in READ else next_path(request)
    address = settings.LOGIN_URL + ("" if wanted == "/" else f"?{urlencode({'next': wanted})}")
    if is_refresh(request):
        return HttpResponse(status=204, headers={"HX-Redirect": address})
    return HttpResponseRedirect(address)


def _error_page(request: HttpRequest, refusal: Refused) -> HttpResponse:
    heading = _HEADINGS.get(refusal.status, HTTPStatus(refusal.status).phrase)
    context = {"status": refusal.status, "heading": heading, "cause": str(refusal)}
    response = render(request, "layouts/error.html", context, status=refusal.status)
    for name, value in refusal.headers.items():
        response[name] = value
    return response
