"""The route behind the upload page. A Django view would spool the file to disk unredacted."""

import io

from django.contrib.auth import get_user
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse, QueryDict
from rest_framework.authentication import CSRFCheck

from ingest import intake
from ingest.receipts import Report
from ingest.routes import TIME_PARAMETERS
from trust.actors import Actor
from trust.errors import Forbidden, Unauthenticated
from trust.http.inbound import Request, Response, Route
from trust.people.models import User
from trust.tokens.queries import authenticate


async def upload_file(request: Request) -> Response:
    """Import a file, as an admin.

    The body is the file itself, of up to 16 MiB once decompressed. Uploading it again adds
    nothing. The import is recorded in the audit log.
    """
    return Response.json(await intake.take_file(request, _person))


def _person(request: Request) -> Actor:
    """Django is shown the headers alone, to check the session and its CSRF token."""
    if "authorization" in request.headers:
        return authenticate(request.headers["authorization"])
    bodiless = ASGIRequest(request.scope, io.BytesIO())
    bodiless.POST = QueryDict()
    SessionMiddleware(_nothing).process_request(bodiless)
    if not isinstance(user := get_user(bodiless), User):
        raise Unauthenticated("Sign in again, or send a token.")
    check = CSRFCheck(_nothing)
    check.process_request(bodiless)
    if check.process_view(bodiless, _nothing, (), {}):
        raise Forbidden("This page is out of date; load it again.")
    return user.actor


def _nothing(*arguments: object) -> HttpResponse:
    """Middleware wants a view, which is never called."""
    return HttpResponse()


ROUTES = [
    Route(
        "POST",
        "/api/v1/uploads",
        upload_file,
        tag="sources",
        takes={"application/octet-stream": bytes},
        query={"source": "A source's or a mapping's name. `auto` by default.", **TIME_PARAMETERS},
        answers={
            200: Report,
            400: "The file cannot be read; the error says why.",
            401: "There is no token and no session.",
            403: "This takes the role admin.",
            413: "The file is too large; `sandwatch import` takes any size.",
        },
    )
]
