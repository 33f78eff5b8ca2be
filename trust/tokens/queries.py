from django.db.models import QuerySet

from trust.actors import Actor, Right
from trust.errors import Unauthenticated
from trust.tokens.models import Token, hash_secret


def authenticate(authorization: str) -> Actor:
    """Return who an `Authorization` header speaks for."""
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not secret:
        raise Unauthenticated("Send a token in the header `Authorization: Bearer <token>`.")
    try:
        token = Token.objects.select_related("user").get(secret_hash=hash_secret(secret.strip()))
    except Token.DoesNotExist:
        raise Unauthenticated("This token is not known here.") from None
    if token.revoked_at is not None:
        raise Unauthenticated("This token has been revoked.")
    if token.user is not None and not token.user.is_active:
        raise Unauthenticated("This token's owner is disabled.")
    return token.actor


def visible_tokens(actor: Actor) -> QuerySet[Token]:
    """All tokens for an admin of the whole install; for anyone else, their own."""
    tokens = Token.objects.order_by("-id")
    if actor.may(Right.ADMINISTER) and actor.scope.covers(""):
        return tokens
    own = tokens.filter(kind=actor.kind, name=actor.name)
    if actor.scope.tenants is None:
        return own
    # A token for some tenants has no say over its owner's wider ones.
    narrower = [t.pk for t in own.select_related("user") if actor.scope.includes(t.actor.scope)]
    return own.filter(pk__in=narrower)
