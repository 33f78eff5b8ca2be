"""Who may sign in, and with which roles."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.forms import typed, typed_tenants
from trust.actors import Actor, Role
from trust.people import actions, invitations
from trust.people.queries import list_users

_ROLES = {
    Role.VIEWER: "Sees events, alerts and the fleet",
    Role.RESPONDER: "Handles alerts, toggles and policy",
    Role.APPROVER: "Approves and reviews changes",
    Role.AUDITOR: "Sees all, and the audit log",
    Role.ADMIN: "Responds, approves, manages people",
}


@page(*READ_AND_WRITE)
def people(request: HttpRequest, actor: Actor) -> HttpResponse:
    attempt, roles = Attempt(), request.POST.getlist("roles")
    invited, link = None, ""
    # Answered directly: a redirect would have to keep the link somewhere.
    if "again" in request.POST:
        invited, link = invitations.invite_again(actor, typed(request, "again"))
    elif request.method == "POST":
        with attempt.catching():
            name, tenants = typed(request, "name"), typed_tenants(request)
            invited, link = invitations.invite(actor, name, roles, tenants=tenants)
    context = {
        "invited": invited,
        "link": link,
        "attempt": attempt,
        "people": list_users(actor),
        "roles": _ROLES,
        "chosen_roles": roles if attempt.error else [Role.VIEWER],
    }
    return render(request, "pages/people/people.html", context, status=attempt.status)


@button
def set_roles(request: HttpRequest, actor: Actor, name: str) -> str:
    user = actions.set_roles(actor, name, request.POST.getlist("roles"))
    return f"{name} is now {', '.join(user.roles)}."


@button
def set_tenants(request: HttpRequest, actor: Actor, name: str) -> str:
    user = actions.set_tenants(actor, name, typed_tenants(request))
    return f"{name} now sees {', '.join(user.tenants or ['every tenant'])}."


@button
def confirm(request: HttpRequest, actor: Actor, name: str) -> str:
    invitations.confirm_person(actor, name)
    return f"{name} now counts as a second person."


@button
def set_active(request: HttpRequest, actor: Actor, name: str, active: bool) -> str:
    actions.set_active(actor, name, active=active)
    return f"{name} may sign in again." if active else f"{name} is disabled, tokens included."
