"""Every route and method, called with every role and every kind of token."""

from collections import defaultdict

import requests
from django.template.backends.django import Template
from django.utils import timezone

from console.asgi import application
from fleet.opa.actions import release_opa
from tests.support.routes import Caller, all_routes, plain_route, stated_rules
from tests.support.server import serving
from tests.support.waiting import wait_for
from trust.actors import SYSTEM, Role
from trust.people.actions import create_user
from trust.tokens.actions import create_token
from trust.tokens.models import Token

METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"}
ROLES = {"viewer", "auditor", "responder", "approver", "admin"}
MACHINES = {"runner", "shipper", "enrolment"}
# Written out, so that a change to what the product's roles allow does not go unseen.
WHO = {
    "anyone": {*ROLES, *MACHINES, "nobody"},
    "senders": {"runner", "shipper"},
    "runners": {"runner"},
    "enrolment": {"enrolment"},
    "everyone signed in": ROLES,
    "viewers": ROLES,
    "auditors": ROLES - {"viewer"},
    "responders": {"responder", "admin"},
    "approvers": {"approver", "admin"},
    "responders and approvers": {"responder", "approver", "admin"},
    "admins": {"admin"},
    "nobody else": set(),
}
# As a proxy on loopback would send it.
FROM_AFAR = {"X-Forwarded-For": "192.0.2.7", "Content-Type": "application/json"}


class Walker:
    """A caller, with what the rules need to know of them."""

    def __init__(self, caller, role, *, limited=False, **values):
        self.caller, self.role, self.limited = caller, role, limited
        self.values = {"me": "nobody", "my_token": 1, **values}

    def adds_something(self, rule):
        """Each role walks the pages signed in and the API by token, and one does the reverse."""
        # Dead tokens fail alike everywhere, and test_tenants.py makes the limited person's reads.
        if self.role == "nobody" and self.caller.token:
            return rule.address.endswith("/toggles")
        if self.limited and rule.method == "GET" and not rule.whole_install:
            return False
        if self.role not in ROLES:
            return True
        if rule.address.startswith("/api/"):
            return self.caller.token or self.caller.name == "viewer signed in"
        return self.caller.session or self.caller.name == "admin token"

    def is_let_in(self, rule):
        return self.role in WHO[rule.who] and not (rule.whole_install and self.limited)

    def expected(self, rule, *, takes_token, takes_session):
        """The statuses that refuse them, or None if they are let in."""
        is_known = takes_token if self.caller.token else self.caller.session and takes_session
        if rule.who == "anyone":
            return None
        if not is_known or self.role == "nobody":
            return {401} if takes_token else {"sign-in"}
        if self.is_let_in(rule):
            return None
        # What is not theirs to know of may be refused as missing.
        names_a_token = rule.names() & {"token", "my_token", "runner_token"}
        return {403, 404} if self.limited or names_a_token else {403}


def walkers():
    assert ({*Role}, {*Token.Kind.values}) == (ROLES, {"user", *MACHINES})
    yield Walker(Caller("no token"), "nobody")
    yield Walker(Caller("unknown token", token="swu_unknown"), "nobody")
    for kind in sorted(MACHINES):
        yield Walker(Caller.with_token(f"{kind} token", kind, kind), kind)
    for end in ("expires_at", "revoked_at"):
        token, secret = create_token(SYSTEM, "runner", f"ended-{end}")
        Token.objects.filter(pk=token.pk).update(**{end: timezone.now()})
        yield Walker(Caller(f"runner token past {end}", token=secret), "nobody")
    # An admin's token that is held to another role is that role's, and no more.
    owner = create_user(SYSTEM, "owner", ["admin"]).name
    token, secret = create_token(SYSTEM, "user", owner, roles=["viewer"])
    yield Walker(
        Caller("admin token held to viewer", token=secret), "viewer", me=owner, my_token=token.pk
    )
    token, secret = create_token(SYSTEM, "user", owner, tenants=["acme"])
    held = Caller("admin token held to acme", token=secret)
    yield Walker(held, "admin", limited=True, me=owner, my_token=token.pk)
    for role, tenants in [*((role, None) for role in sorted(ROLES)), ("admin", ["acme"])]:
        name = f"limited-{role}" if tenants else role
        user = create_user(SYSTEM, name, [role], tenants=tenants)
        token, secret = create_token(SYSTEM, "user", name)
        own = {"limited": bool(tenants), "me": name, "my_token": token.pk}
        yield Walker(Caller(f"{name} signed in", user=user), role, **own)
        yield Walker(Caller(f"{name} token", token=secret), role, **own)


def fault(walker, rule, status, refusals):
    is_refusal = status in (401, 403, "sign-in")
    is_right = status in refusals if refusals else not is_refusal and status < 500
    return [] if is_right else [f"{rule}: {status} for {walker.caller.name}"]


def walk_django(walker, rule, values, method=None):
    address, body = rule.filled(values | walker.values)
    answer = walker.caller.call(method or rule.method, address, body)
    is_sent_away = rule.who != "anyone" and answer.headers.get("Location", "").startswith(
        "/sign-in"
    )
    refusals = walker.expected(rule, takes_token=address.startswith("/api/"), takes_session=True)
    status = "sign-in" if is_sent_away else answer.status
    # A button says "there is no such thing" after its redirect.
    if refusals and status == 302 and answer.failed:
        status = 404
    faults = fault(walker, rule, status, refusals)
    if refusals and answer.wrote:
        faults.append(f"{rule}: refused for {walker.caller.name}, but done")
    # The look-up warns of a value that was seen, and no rule can state an authenticator's code.
    may_fail = address in ("/secrets/look-up", "/account/authenticator")
    must_work = walker.role == "admin" and rule.who != "anyone" and not may_fail
    if must_work and answer.failed and not refusals:
        cause = answer.flashed or answer.content[:200]
        faults.append(f"{rule}: the request does not work: {answer.status} {cause}")
    return faults


def walk_plain(walker, rule, values, url, http, settings):
    address, body = rule.filled(values)
    caller, csrf = walker.caller, "c" * 32
    cookies = {settings.SESSION_COOKIE_NAME: caller.session, settings.CSRF_COOKIE_NAME: csrf}
    headers = FROM_AFAR | caller.headers | {"X-CSRFToken": csrf}
    reply = http.request(rule.method, url + address, data=body, headers=headers, cookies=cookies)
    refusals = walker.expected(rule, takes_token=True, takes_session="/uploads" in address)
    return fault(walker, rule, reply.status_code, refusals)


def test_every_route_lets_in_those_whom_its_rule_names_and_no_others(values, settings, monkeypatch):
    # Views decide who is let in. The walk across tenants draws the pages.
    monkeypatch.setattr(Template, "render", lambda *_: "")
    settings.INGEST_PROCESSES = 1
    everyone, rules, faults = list(walkers()), stated_rules(), []
    admin = next(each for each in everyone if each.caller.name == "admin signed in")
    values |= admin.values
    by_route = defaultdict(list)
    for rule in rules:
        by_route[rule.route(values)].append(rule)
    assert all_routes() - by_route.keys() == set(), "These routes have no rule in rules.txt."

    plain = [r for r in rules if plain_route(r.method, r.filled(values)[0].partition("?")[0])]
    for stated in by_route.values():
        if stated[0] in plain:
            continue
        for rule in stated:
            for walker in (each for each in everyone if each.adds_something(rule)):
                faults += walk_django(walker, rule, values)
                if rule.method == "GET" and walker.caller.name == "no token":
                    heads = walk_django(walker, rule, values, "HEAD")
                    faults += [each for each in heads if ": 405 " not in each]
        known = {rule.method for rule in stated}
        address = stated[0].filled(values)[0]
        for method in sorted(METHODS - known - ({"HEAD"} if "GET" in known else set())):
            status = admin.caller.call(method, address).status
            if status != (404 if "no-such-route" in address else 405):
                faults.append(f"{method} {stated[0].address} has no rule, and answers {status}")

    release_opa(SYSTEM, reason="Or a bundle would not be served.")
    with serving(application) as url, requests.Session() as http:
        wait_for(lambda: http.get(f"{url}/readyz").ok, 60)
        for rule in plain:
            for walker in everyone:
                faults += walk_plain(walker, rule, values, url, http, settings)
    assert not faults, "\n".join(faults)
