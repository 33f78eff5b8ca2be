"""Minting and revoking tokens."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from sandwatch.tokens import new_secret
from trust import keys
from trust.actors import DEFAULT_FLEET, Actor, Right
from trust.audit.log import record
from trust.errors import Forbidden, Invalid, NotFound
from trust.people.queries import get_user
from trust.scope import Scope
from trust.text import checked_name, checked_tenants
from trust.tokens.models import Token, hash_secret
from trust.tokens.queries import visible_tokens


@transaction.atomic
def create_token(
    actor: Actor,
    kind: str,
    name: str,
    *,
    fleet: str = DEFAULT_FLEET,
    tenants: Iterable[str] | None = None,
) -> tuple[Token, str]:
    """Return the token's row and its secret, which is not kept."""
    if kind not in Token.Kind.values:
        raise Invalid(f"A token's kind is one of {', '.join(Token.Kind.values)}.")
    token = Token(kind=kind, name=checked_name(kind, name), created_by=actor.label)
    token.tenants = checked_tenants(tenants) or actor.scope.as_list()
    if not actor.scope.includes(Scope.of(token.tenants)):
        raise Forbidden("A token cannot reach tenants that its maker cannot.")
    if kind == Token.Kind.USER:
        if actor.kind != "system" and (actor.kind, actor.name) != ("user", name):
            raise Forbidden("People mint only their own tokens.")
        token.user = get_user(name)
    else:
        # A runner's token can confirm for that runner, whichever tenants it serves.
        actor.require(Right.ADMINISTER, tenant="")
        token.fleet = checked_name("fleet", fleet)
    secret = new_secret(kind, keys.root_hash())
    token.secret_hash, token.prefix = hash_secret(secret), secret[:8]
    token.save()
    record(
        actor,
        "token.created",
        name,
        id=token.pk,
        kind=kind,
        fleet=token.fleet,
        tenants=token.tenants,
    )
    return token, secret


@transaction.atomic
def revoke_token(actor: Actor, token_id: int) -> Token:
    token = visible_tokens(actor).select_for_update().filter(pk=token_id).first()
    if token is None:
        raise NotFound(f"There is no token {token_id} that you may revoke.")
    if token.revoked_at is None:
        token.revoked_at = timezone.now()
        token.save(update_fields=["revoked_at"])
        record(actor, "token.revoked", token.name, id=token.pk, kind=token.kind)
    return token
