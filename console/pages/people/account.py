"""A person's own password and tokens."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, page
from console.pages.forms import listed, typed, typed_tenants, whole_number
from console.pages.paging import newest_first
from trust.actors import Actor, Role, rights_of
from trust.errors import Invalid
from trust.people.actions import set_own_password
from trust.tokens.actions import create_token
from trust.tokens.models import Token
from trust.tokens.queries import visible_tokens


@page(*READ_AND_WRITE)
def account(request: HttpRequest, actor: Actor) -> HttpResponse:
    attempt, minting, secret = Attempt(), Attempt(), ""
    if "mint" in request.POST:
        # Answered directly: a redirect would have to keep the secret somewhere.
        with minting.catching():
            _, secret = create_token(
                actor,
                Token.Kind.USER,
                actor.name,
                tenants=typed_tenants(request),
                roles=listed(typed(request, "roles")) or None,
                days=whole_number(request.POST, "days"),
            )
    elif request.method == "POST":
        with attempt.catching():
            _set_password(request, actor)
            return redirect("account")
    tokens = visible_tokens(actor).filter(kind=Token.Kind.USER, name=actor.name)
    context = {
        "attempt": attempt,
        "minting": minting,
        "secret": secret,
        "tokens": newest_first(request, tokens),
        "roles": [role for role in Role if rights_of([role]) <= rights_of(actor.roles)],
    }
    status = max(attempt.status, minting.status)
    return render(request, "pages/people/account.html", context, status=status)


def _set_password(request: HttpRequest, actor: Actor) -> None:
    password = request.POST.get("password", "")
    if password != request.POST.get("again"):
        raise Invalid("The two passwords differ.")
    update_session_auth_hash(request, set_own_password(actor, password))
    messages.success(request, "Your password is set. Other browsers are signed out.")
