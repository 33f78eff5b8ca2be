"""Giving a code while signing in, and setting an authenticator up."""

import base64
from dataclasses import replace
from typing import cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse

from console.pages.access import READ_AND_WRITE, Attempt, page, public_page
from console.pages.forms import typed
from console.pages.people.entering import admit, halfway, origin_of
from trust import keys
from trust.actors import Actor
from trust.errors import Busy, Conflict, Invalid
from trust.people import totp
from trust.people.models import User

_OFFERED = "totp_offered"
_REFUSALS = (Invalid, Conflict, Busy)


@public_page(*READ_AND_WRITE)
def with_code(request: HttpRequest) -> HttpResponse:
    entrant, attempt = halfway(request), Attempt()
    if entrant is None:
        return HttpResponseRedirect(settings.LOGIN_URL)
    user, code = entrant.user, typed(request, "code")
    if request.method == "POST":
        with attempt.catching(*_REFUSALS):
            if user.totp_secret:
                totp.check_code(user, code, entrant.method, origin_of(request))
                entrant = replace(entrant, method=f"{entrant.method} and code")
                return admit(request, entrant, HttpResponseRedirect(entrant.next))
            user, codes = totp.enable_totp(user.actor, _offered(request), code)
            shown = _recovery_codes(request, codes, entrant.next)
            return admit(request, replace(entrant, user=user), shown)
    if not user.totp_secret:
        return _setup(request, user, attempt)
    context = {"attempt": attempt, "name": user.name}
    return render(request, "pages/people/totp/code.html", context, status=attempt.status)


@page(*READ_AND_WRITE)
def authenticator(request: HttpRequest, actor: Actor) -> HttpResponse:
    user, code, attempt = cast(User, request.user), typed(request, "code"), Attempt()
    if request.method == "POST":
        with attempt.catching(*_REFUSALS):
            if "remove" in request.POST:
                totp.disable_totp(actor, code)
                messages.success(request, "Your authenticator is removed.")
                return redirect("account")
            if "renew" in request.POST:
                codes = totp.renew_recovery_codes(actor, code)
            else:
                user, codes = totp.enable_totp(actor, _offered(request), code)
                del request.session[_OFFERED]
                request.user = user
                update_session_auth_hash(request, user)
            return _recovery_codes(request, codes, reverse("account"))
    if not user.totp_secret:
        return _setup(request, user, attempt)
    context = {"attempt": attempt, "required": settings.REQUIRE_TOTP}
    return render(request, "pages/people/totp/manage.html", context, status=attempt.status)


def _offered(request: HttpRequest) -> str:
    """The same after a mistyped code, since it has been scanned by then."""
    if _OFFERED not in request.session:
        request.session[_OFFERED] = keys.encrypt(totp.new_secret())
    return keys.decrypt(request.session[_OFFERED])


def _setup(request: HttpRequest, user: User, attempt: Attempt) -> HttpResponse:
    import qrcode  # It brings in Pillow, and few requests need it.
    from qrcode.image.svg import SvgPathFillImage

    secret = _offered(request)
    image = qrcode.make(totp.setup_uri(secret, user.name), image_factory=SvgPathFillImage)
    context = {
        "attempt": attempt,
        "secret": secret,
        "image": base64.b64encode(image.to_string()).decode(),
        "required": settings.REQUIRE_TOTP,
    }
    return render(request, "pages/people/totp/setup.html", context, status=attempt.status)


def _recovery_codes(request: HttpRequest, codes: list[str], next_path: str) -> HttpResponse:
    """Answered directly: a redirect would have to keep them somewhere."""
    context = {"codes": "\n".join(codes), "next": next_path}
    return render(request, "pages/people/totp/recovery_codes.html", context)
