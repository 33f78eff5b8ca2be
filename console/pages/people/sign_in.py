"""Signing in and out."""

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from console.pages.access import READ_AND_WRITE, Attempt, next_path, page, public_page
from console.pages.forms import typed
from trust.actors import Actor
from trust.errors import Forbidden
from trust.people import sign_in
from trust.people.throttle import Origin


@public_page(*READ_AND_WRITE)
def with_password(request: HttpRequest) -> HttpResponse:
    attempt = Attempt()
    if request.method == "POST":
        with attempt.catching(Forbidden):
            password = request.POST.get("password", "")
            user = sign_in.check_password(typed(request, "name"), password, Origin())
            sign_in.sign_in(user, "password")
            auth.login(request, user)
    if request.user.is_authenticated and not attempt.error:
        return HttpResponseRedirect(next_path(request))
    return _form(request, attempt)


@public_page(*READ_AND_WRITE)
def with_link(request: HttpRequest, secret: str) -> HttpResponse:
    if request.method != "POST" and not _is_own_navigation(request):
        return render(request, "pages/people/sign_in_link.html")
    attempt = Attempt()
    with attempt.catching(Forbidden):
        user = sign_in.redeem_link(secret)
        sign_in.sign_in(user, "link")
        auth.login(request, user)
        return HttpResponseRedirect(next_path(request))
    return _form(request, attempt)


@page("POST")
def sign_out(request: HttpRequest, actor: Actor) -> HttpResponse:
    sign_in.sign_out(actor)
    auth.logout(request)
    return HttpResponseRedirect(settings.LOGIN_URL)


def _is_own_navigation(request: HttpRequest) -> bool:
    """A link works once, so a chat's preview or a browser's prefetch must not use it up."""
    return (
        request.method == "GET"
        and request.headers.get("Sec-Fetch-Site") == "none"
        and not any(name in request.headers for name in ("Sec-Purpose", "Purpose"))
    )


def _form(request: HttpRequest, attempt: Attempt) -> HttpResponse:
    context = {"attempt": attempt, "next": next_path(request)}
    return render(request, "pages/people/sign_in.html", context, status=attempt.status)
