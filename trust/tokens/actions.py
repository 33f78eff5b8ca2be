"""Minting, rotating and revoking tokens."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from sandwatch.tokens import new_secret
from trust import keys
from trust.actors import DEFAULT_FLEET, Actor, Right, Role, rights_of
from trust.audit.log import record
from trust.errors import Conflict, Forbidden, Invalid, NotFound
from trust.people.queries import locked_user
from trust.scope import Scope
from trust.text import checked_name, checked_tenants
from trust.tokens.models import Token, hash_secret
from trust.tokens.queries import visible_tokens

USUAL_DAYS = {"user": 90, "enrolment": 90, "runner": 365, "shipper": 365}
MAX_DAYS = 730
NEVER = 0
OVERLAP_HOURS = 24
MAX_OVERLAP_HOURS = 30 * 24
# Leaves room for what is added to each registered runner's name.
MAX_ENROLMENT_NAME = 100


@transaction.atomic
def create_token(
    actor: Actor,
    kind: str,
    name: str,
    *,
    fleet: str = DEFAULT_FLEET,
    tenants: Iterable[str] | None = None,
    roles: Iterable[str] | None = None,
    days: int | None = None,
) -> tuple[Token, str]:
    """Return the token's row and its secret, which is not kept."""
    if kind not in Token.Kind.values:
        raise Invalid(f"A token's kind is one of {', '.join(Token.Kind.values)}.")
    token = Token(kind=kind, name=checked_name(kind, name))
    token.tenants = checked_tenants(tenants) or actor.scope.as_list()
    if not actor.scope.includes(Scope.of(token.tenants)):
        raise Forbidden("A token cannot reach tenants that its maker cannot.")
    token.expires_at = _expiry(actor, token.created_at, USUAL_DAYS[kind] if days is None else days)
    if kind == Token.Kind.USER:
        _give_owner(actor, token, roles)
    else:
        # A runner's token can confirm for that runner, whichever tenants it serves.
        actor.require(Right.ADMINISTER, tenant="")
        token.fleet = checked_name("fleet", fleet)
        if roles is not None:
            raise Invalid("Only a person's token has roles.")
        if kind == Token.Kind.ENROLMENT and len(name) > MAX_ENROLMENT_NAME:
            raise Invalid(f"An enrolment token's name has at most {MAX_ENROLMENT_NAME} characters.")
    secret = _mint(actor, token)
    limits = {limit: getattr(token, limit) for limit in ("fleet", "tenants", "roles", "expires_at")}
    record(actor, "token.created", name, id=token.pk, kind=kind, **limits)
    return token, secret


@transaction.atomic
def rotate_token(
    actor: Actor, token_id: int, *, overlap_hours: int = OVERLAP_HOURS
) -> tuple[Token, str]:
    """Mint a successor with the same reach and lifetime. Both work until the overlap ends."""
    if not 0 <= overlap_hours <= MAX_OVERLAP_HOURS:
        raise Invalid(f"The overlap is from 0 to {MAX_OVERLAP_HOURS} hours.")
    if owner := visible_tokens(actor).filter(pk=token_id, kind=Token.Kind.USER).first():
        _require_owner(actor, owner.name)
        if actor.token_id not in (None, token_id):
            raise Forbidden("A person's token rotates only itself; rotate others on the pages.")
        locked_user(owner.name)  # Or a successor could slip past their being disabled.
    old = _locked(actor, token_id, "rotate")
    if old.registered_by_id:
        raise Conflict("A registered runner renews its own token; rotate the enrolment token.")
    if old.rotated_at or not old.works:
        raise Conflict(f"That token is {old.state}; mint a new one.")
    same = ("kind", "name", "user", "fleet", "tenants", "roles")
    new = Token(**{column: getattr(old, column) for column in same})
    new.expires_at = old.expires_at and new.created_at + (old.expires_at - old.created_at)
    if actor.token_id == old.pk:
        # Or a stolen token, or one minted with it, would renew itself for ever.
        new.expires_at = old.expires_at
    secret = _mint(actor, new)
    overlap_ends = new.created_at + timedelta(hours=overlap_hours)
    old.rotated_at = new.created_at
    old.expires_at = min(old.expires_at or overlap_ends, overlap_ends)
    old.save(update_fields=["rotated_at", "expires_at"])
    old.registered.filter(expires_at__gt=old.expires_at).update(expires_at=old.expires_at)
    record(
        actor,
        "token.rotated",
        old.name,
        id=old.pk,
        kind=old.kind,
        successor=new.pk,
        overlap_ends=old.expires_at,
    )
    return new, secret


@transaction.atomic
def revoke_token(actor: Actor, token_id: int) -> Token:
    """An enrolment token takes with it those of the runners that it registered."""
    token = _locked(actor, token_id, "revoke")
    if token.revoked_at is None:
        token.revoked_at = timezone.now()
        token.save(update_fields=["revoked_at"])
        # Expired and not revoked, so that those runners can come back under another token.
        token.registered.filter(expires_at__gt=token.revoked_at).update(expires_at=token.revoked_at)
        record(actor, "token.revoked", token.name, id=token.pk, kind=token.kind)
    return token


def _locked(actor: Actor, token_id: int, verb: str) -> Token:
    # No machine may: a stolen token would renew itself for ever, and cut its real holder off.
    actor.require(Right.VIEW)
    token = visible_tokens(actor).select_for_update().filter(pk=token_id).first()
    if token is None:
        raise NotFound(f"There is no token {token_id} that you may {verb}.")
    return token


def _mint(actor: Actor, token: Token) -> str:
    holder = [token.kind, token.name, token.fleet, token.tenants and sorted(token.tenants)]
    secret = new_secret(token.kind, keys.root_hash(), keys.stamp(f"holder {json.dumps(holder)}"))
    token.secret_hash, token.prefix, token.created_by = hash_secret(secret), secret[:8], actor.label
    token.save()
    return secret


def _expiry(actor: Actor, start: datetime, days: int) -> datetime | None:
    if days == NEVER and actor.kind == "system":
        return None
    if not 1 <= days <= MAX_DAYS:
        raise Invalid(f"A token lasts from 1 to {MAX_DAYS} days.")
    return start + timedelta(days=days)


def _require_owner(actor: Actor, name: str) -> None:
    if actor.kind != "system" and (actor.kind, actor.name) != ("user", name):
        raise Forbidden("People mint only their own tokens.")


def _give_owner(actor: Actor, token: Token, roles: Iterable[str] | None) -> None:
    _require_owner(actor, token.name)
    owner = token.user = locked_user(token.name)
    if not owner.is_active:
        raise Invalid(f"{owner.name} is disabled.")
    if roles is not None:
        token.roles = sorted(set(roles))
        if not token.roles or not set(token.roles) <= set(Role):
            raise Invalid(f"Give one or more of the roles {', '.join(Role)}, or leave them out.")
        held = owner.roles if actor.kind == "system" else actor.roles
        if not rights_of(token.roles) <= rights_of(held):
            raise Forbidden("A token cannot do what its maker cannot.")
    if actor.token_id is not None:
        # Otherwise a stolen token would shed its limits by minting another.
        maker = Token.objects.get(pk=actor.token_id)
        token.roles = token.roles or maker.roles
        token.expires_at = min(filter(None, [token.expires_at, maker.expires_at]))
