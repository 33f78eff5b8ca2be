"""Who may sign in, and with which roles."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.forms import typed, typed_tenants
from trust.actors import Actor, Role
from trust.people import actions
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
    if request.method == "POST":
        with attempt.catching():
            name = typed(request, "name")
            actions.create_user(actor, name, roles, tenants=typed_tenants(request))
            messages.success(request, f"Added {name}. They need a sign-in link from the server.")
            return redirect("people")
    context = {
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
def set_active(request: HttpRequest, actor: Actor, name: str, active: bool) -> str:
    actions.set_active(actor, name, active=active)
    return f"{name} may sign in again." if active else f"{name} is disabled, tokens included."
