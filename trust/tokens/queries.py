from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from trust.actors import Actor, Right, rights_of
from trust.errors import Unauthenticated
from trust.tokens.models import WARNING, Token, hash_secret
from trust.tokens.usage import note_use

# The provider is heard only at a sign-in, and someone who has left never signs in again.
VOUCHED_FOR = timedelta(days=30)


def authenticate(authorization: str) -> Actor:
    """Return who an `Authorization` header speaks for."""
    return presented_token(authorization).actor


def presented_token(authorization: str) -> Token:
    """Read anew for each request, so that an end takes effect at once on every node."""
    [token] = presented_tokens([authorization])
    if isinstance(token, Unauthenticated):
        raise token
    return token


def presented_tokens(authorizations: Sequence[str]) -> list[Token | Unauthenticated]:
    """For each header, its token or why it is refused, from one query."""
    hashes = [_hash_in(authorization) for authorization in authorizations]
    rows = Token.objects.select_related("user").filter(secret_hash__in=set(filter(None, hashes)))
    known = {token.secret_hash: token for token in rows}
    results: list[Token | Unauthenticated] = []
    for digest in hashes:
        try:
            results.append(_admitted(digest, known))
        except Unauthenticated as refusal:
            results.append(refusal)
    return results


def _hash_in(authorization: str) -> str:
    scheme, _, secret = authorization.strip().partition(" ")
    return hash_secret(secret.strip()) if scheme.lower() == "bearer" and secret else ""


def _admitted(digest: str, known: Mapping[str, Token]) -> Token:
    if not digest:
        raise Unauthenticated("Send a token in the header `Authorization: Bearer <token>`.")
    if (token := known.get(digest)) is None:
        raise Unauthenticated("This token is not known here.")
    owner = token.user
    if owner is not None and not owner.is_active:
        raise Unauthenticated("This token's owner is disabled.")
    if token.revoked_at is not None:
        raise Unauthenticated("This token has been revoked.")
    if not token.works:
        raise Unauthenticated(f"This token expired at {token.expires_at:%Y-%m-%d %H:%M} UTC.")
    if owner and owner.vouched_at and owner.vouched_at + VOUCHED_FOR <= timezone.now():
        raise Unauthenticated(
            f"This token's owner has not used single sign-on for {VOUCHED_FOR.days} days. "
            "It works again when they do."
        )
    note_use(token)
    return token


def visible_tokens(actor: Actor) -> QuerySet[Token]:
    """All tokens for an admin of the whole install; for anyone else, their own."""
    tokens = Token.objects.order_by("-id")
    if actor.may(Right.ADMINISTER) and actor.scope.covers(""):
        return tokens
    own = tokens.filter(kind=actor.kind, name=actor.name)
    if actor.scope.tenants is None and actor.token_id is None:
        return own
    # A narrow token has no say over its owner's wider ones.
    return own.filter(pk__in=[t.pk for t in own.select_related("user") if _within(t.actor, actor)])


def expiring_tokens() -> list[Token]:
    """Those that are in use, end soon and have no successor."""
    now = timezone.now()
    soon = Token.objects.filter(
        expires_at__range=(now, now + WARNING), registered_by=None, last_used_at__isnull=False
    )
    return [token for token in soon.order_by("id") if token.state == "expiring"]


def _within(inner: Actor, outer: Actor) -> bool:
    return outer.scope.includes(inner.scope) and rights_of(inner.roles) <= rights_of(outer.roles)
