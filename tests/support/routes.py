"""The server's routes, the rules that are stated for them, and a way to call each."""

import json
from dataclasses import dataclass
from http.cookies import SimpleCookie
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from asgiref.sync import async_to_sync
from django.conf import settings
from django.contrib.messages import ERROR, get_messages
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve

from console.server.routes import ROUTES
from trust.actors import SYSTEM
from trust.tokens.actions import create_token

RULES_FILE = Path(__file__).parents[1] / "routes/rules.txt"


@dataclass(frozen=True)
class Rule:
    """One line of the rules: a request, and the heading under which it stands."""

    who: str
    whole_install: bool
    method: str
    address: str
    body: str

    def __str__(self):
        return f"{self.method} {self.address}"

    def filled(self, values):
        return Template(self.address).substitute(values), Template(self.body).substitute(values)

    def names(self):
        return set(Template(f"{self.address} {self.body}").get_identifiers())

    def route(self, values):
        """As `all_routes` names it."""
        path = urlsplit(self.filled(values)[0]).path
        return plain_route(self.method, path) or resolve(path).route


def stated_rules():
    rules = []
    for line in RULES_FILE.read_text().splitlines():
        if line.startswith("["):
            who, _, reach = line.strip("[]").partition(", ")
            assert reach in ("", "whole install"), line
        elif line and not line.startswith("#"):
            method, address, body = [*line.split(" ", 2), ""][:3]
            rules.append(Rule(who, bool(reach), method, address, body))
    return rules


def plain_route(method, path):
    found = (route for route in ROUTES if route.method == method and route.pattern.fullmatch(path))
    return next((f"{route.method} {route.path}" for route in found), None)


def all_routes():
    def below(resolver, prefix):
        for entry in resolver.url_patterns:
            route = URLResolver._join_route(prefix, str(entry.pattern))
            yield from below(entry, route) if isinstance(entry, URLResolver) else [route]

    return {*below(get_resolver(), ""), *(f"{route.method} {route.path}" for route in ROUTES)}


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict
    content: bytes
    # What a page says after its redirect, and whether that is a refusal.
    flashed: str
    failed: bool
    # Whether it tried to change a row.
    wrote: bool


class Caller:
    """Calls Django's routes with a token, a sign-in or neither, and undoes whatever they did."""

    # Shared, since each client loads the middleware and lists the static files.
    _client = Client(raise_request_exception=False)

    def __init__(self, name, *, token="", user=None):
        self.name, self.token, self.session = name, token, ""
        if user:
            self._client.cookies = SimpleCookie()
            self._client.force_login(user)
            self.session = self._client.cookies[settings.SESSION_COOKIE_NAME].value

    @classmethod
    def with_token(cls, label, kind, name, **limits):
        return cls(label, token=create_token(SYSTEM, kind, name, **limits)[1])

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def call(self, method, address, body=""):
        is_api = address.startswith("/api/")
        media = "application/json" if is_api else "application/x-www-form-urlencoded"
        body = json.dumps(json.loads(body or "{}")) if is_api else body
        cookies = {settings.SESSION_COOKIE_NAME: self.session} if self.session else {}
        self._client.cookies = SimpleCookie(cookies)
        statements = set()

        def note(execute, sql, *rest):
            if 'SET "last_used_at"' not in sql:
                statements.add(sql.split(None, 1)[0])
            return execute(sql, *rest)

        with transaction.atomic(), connection.execute_wrapper(note):
            reply = self._client.generic(method, address, body, media, headers=self.headers)
            content = async_to_sync(_gathered)(reply) if reply.streaming else reply.content
            transaction.set_rollback(True)
        flashed = list(get_messages(reply.wsgi_request))
        return Answer(
            reply.status_code,
            dict(reply.headers),
            content,
            " ".join(map(str, flashed)),
            reply.status_code >= 400 or any(each.level == ERROR for each in flashed),
            bool(statements & {"INSERT", "UPDATE", "DELETE"}),
        )


async def _gathered(reply):
    return b"".join([chunk async for chunk in reply])
