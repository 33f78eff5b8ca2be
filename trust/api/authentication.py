"""A request's bearer token, or else its sign-in, becomes the actor in `request.auth`."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request

from trust.actors import Actor
from trust.people.models import User
from trust.tokens.queries import authenticate


class ActorAuthentication(SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[User | None, Actor]:
        header = request.headers.get("Authorization", "")
        if not header and (signed_in := super().authenticate(request)):
            return signed_in[0], signed_in[0].actor
        return None, authenticate(header)


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = ActorAuthentication
    name = "bearer"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
