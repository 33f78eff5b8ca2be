"""From a first proof to a session. Nobody has a session until their last proof is in."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils import timezone

from trust.people.models import User
from trust.people.sign_in import sign_in
from trust.people.throttle import Origin
from trust.people.totp import lacks_required_totp

TIME_FOR_CODE = timedelta(minutes=10)
# The provider is asked about groups only at a sign-in.
PROVIDER_SESSION = timedelta(hours=12)
KNOWN_FOR = timedelta(days=180)

_KNOWN_COOKIE = f"{settings.SESSION_COOKIE_NAME}_known"
_HALFWAY = "halfway"


@dataclass(frozen=True)
class Entrant:
    user: User
    method: str
    next: str


def origin_of(request: HttpRequest) -> Origin:
    known_as = request.get_signed_cookie(_KNOWN_COOKIE, default="", max_age=KNOWN_FOR)
    return Origin(request.META.get("REMOTE_ADDR", ""), known_as or "")


def proceed(request: HttpRequest, entrant: Entrant) -> HttpResponse:
    """After a link, a password or the provider."""
    user = entrant.user
    if not (user.totp_secret or lacks_required_totp(user)):
        return admit(request, entrant, HttpResponseRedirect(entrant.next))
    auth.logout(request)
    request.session[_HALFWAY] = [
        user.pk,
        user.get_session_auth_hash(),
        entrant.method,
        entrant.next,
    ]
    request.session.set_expiry(timezone.now() + TIME_FOR_CODE)
    return redirect("sign-in-code")


def halfway(request: HttpRequest) -> Entrant | None:
    """Who has yet to give a code, unless their sign-ins have been ended since."""
    if _HALFWAY not in request.session:
        return None
    user_id, mark, method, next_path = request.session[_HALFWAY]
    user = User.objects.filter(pk=user_id, is_active=True).first()
    is_current = user is not None and user.get_session_auth_hash() == mark
    return Entrant(user, method, next_path) if user and is_current else None


def admit(request: HttpRequest, entrant: Entrant, response: HttpResponse) -> HttpResponse:
    sign_in(entrant.user, entrant.method)
    request.session.flush()
    auth.login(request, entrant.user)
    if entrant.user.subject:
        request.session.set_expiry(timezone.now() + PROVIDER_SESSION)
    response.set_signed_cookie(
        _KNOWN_COOKIE,
        entrant.user.name,
        max_age=KNOWN_FOR,
        path=settings.LOGIN_URL,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response
