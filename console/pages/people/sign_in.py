"""Signing in and out."""

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse

from console.pages.access import READ_AND_WRITE, Attempt, next_path, page, public_page
from console.pages.forms import typed
from console.pages.people.entering import Entrant, origin_of, proceed
from trust.actors import Actor
from trust.errors import Busy, Forbidden, NotFound, Refused
from trust.people import sign_in
from trust.sso.accounts import account_for
from trust.sso.provider import Provider

_AFTER_PROVIDER = "after_provider"


@public_page(*READ_AND_WRITE)
def with_password(request: HttpRequest) -> HttpResponse:
    attempt = Attempt()
    if request.method == "POST":
        with attempt.catching(Forbidden, Busy):
            name, password = typed(request, "name"), request.POST.get("password", "")
            user = sign_in.check_password(name, password, origin_of(request))
            return proceed(request, Entrant(user, "password", next_path(request)))
    elif request.user.is_authenticated:
        return HttpResponseRedirect(next_path(request))
    return _form(request, attempt)


@public_page(*READ_AND_WRITE)
def with_link(request: HttpRequest, secret: str) -> HttpResponse:
    if request.method != "POST" and not _is_own_navigation(request):
        return render(request, "pages/people/sign_in_link.html")
    attempt = Attempt()
    with attempt.catching(Forbidden):
        return proceed(request, Entrant(sign_in.redeem_link(secret), "link", next_path(request)))
    return _form(request, attempt)


@public_page("GET")
def to_provider(request: HttpRequest) -> HttpResponse:
    """Reached by a link: the CSP would stop a form at each of the provider's redirects."""
    provider, attempt = _provider(), Attempt()
    from trust.sso.exchange import leave_for  # Authlib is slow to import, and often unused.

    with attempt.catching(Refused):
        response = leave_for(provider, request, settings.PUBLIC_URL + reverse("sign-in-callback"))
        request.session[_AFTER_PROVIDER] = next_path(request)
        return response
    return _form(request, attempt)


@public_page("GET")
def from_provider(request: HttpRequest) -> HttpResponse:
    provider, attempt = _provider(), Attempt()
    from trust.sso.exchange import returned_claims

    with attempt.catching(Refused):
        user = account_for(provider, returned_claims(provider, request))
        wanted = request.session.pop(_AFTER_PROVIDER, "/")
        return proceed(request, Entrant(user, "single sign-on", wanted))
    return _form(request, attempt)


@page("POST")
def sign_out(request: HttpRequest, actor: Actor) -> HttpResponse:
    sign_in.sign_out(actor)
    auth.logout(request)
    return HttpResponseRedirect(settings.LOGIN_URL)


def _provider() -> Provider:
    if settings.OIDC is None:
        raise NotFound("Single sign-on is not set up here.")
    return settings.OIDC


def _is_own_navigation(request: HttpRequest) -> bool:
    """A link works once, so a chat's preview or a browser's prefetch must not use it up."""
    return (
        request.method == "GET"
        and request.headers.get("Sec-Fetch-Site") == "none"
        and not any(name in request.headers for name in ("Sec-Purpose", "Purpose"))
    )


def _form(request: HttpRequest, attempt: Attempt) -> HttpResponse:
    context = {"attempt": attempt, "next": next_path(request), "has_provider": bool(settings.OIDC)}
    context["is_demo"] = settings.DEMO
    return render(request, "pages/people/sign_in.html", context, status=attempt.status)
