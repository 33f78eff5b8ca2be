"""Every token of the install; runners' and shippers' are minted here."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.forms import typed, typed_tenants
from console.pages.paging import newest_first
from trust.actors import DEFAULT_FLEET, Actor, Right
from trust.tokens.actions import create_token, revoke_token
from trust.tokens.queries import visible_tokens


@page(*READ_AND_WRITE)
def tokens(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Right.ADMINISTER, tenant="")
    attempt, secret = Attempt(), ""
    if request.method == "POST":
        with attempt.catching():
            _, secret = create_token(
                actor,
                typed(request, "kind"),
                typed(request, "name"),
                fleet=typed(request, "fleet") or DEFAULT_FLEET,
                tenants=typed_tenants(request),
            )
    listed = newest_first(request, visible_tokens(actor))
    context = {"attempt": attempt, "secret": secret, "tokens": listed}
    return render(request, "pages/people/tokens.html", context, status=attempt.status)


@button
def revoke(request: HttpRequest, actor: Actor, token_id: int) -> str:
    token = revoke_token(actor, token_id)
    return f"Revoked the token {token.prefix}… of {token.name}."
