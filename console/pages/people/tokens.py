"""Every token of the install; those of machines are minted here."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from console.pages.access import READ_AND_WRITE, Attempt, button, next_path, page
from console.pages.forms import typed, typed_tenants, whole_number
from console.pages.paging import newest_first
from trust.actors import DEFAULT_FLEET, Actor, Right
from trust.tokens.actions import OVERLAP_HOURS, create_token, revoke_token, rotate_token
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
                days=whole_number(request.POST, "days"),
            )
    # Registered runners come and go by the thousand, so they are listed under their token.
    registered_by = whole_number(request.GET, "registered_by")
    working = Q(registered__expires_at__gt=timezone.now(), registered__revoked_at=None)
    found = visible_tokens(actor).filter(registered_by=registered_by)
    listed = newest_first(request, found.annotate(runners=Count("registered", filter=working)))
    context = {
        "attempt": attempt,
        "secret": secret,
        "tokens": listed,
        "registered_by": registered_by,
    }
    return render(request, "pages/people/tokens.html", context, status=attempt.status)


@page("POST")
def rotate(request: HttpRequest, actor: Actor, token_id: int) -> HttpResponse:
    hours = whole_number(request.POST, "overlap_hours")
    token, secret = rotate_token(
        actor, token_id, overlap_hours=OVERLAP_HOURS if hours is None else hours
    )
    old = visible_tokens(actor).get(pk=token_id)
    context = {"old": old, "token": token, "secret": secret, "next": next_path(request)}
    return render(request, "pages/people/tokens/rotated.html", context)


@button
def revoke(request: HttpRequest, actor: Actor, token_id: int) -> str:
    token = revoke_token(actor, token_id)
    return f"Revoked the token {token.prefix}… of {token.name}."
