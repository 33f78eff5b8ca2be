"""Ways back in, and what a restore takes away again. For a shell on the server alone."""

from collections.abc import Collection

from django.db import transaction

from trust.actors import Actor, Role, rights_of
from trust.audit.log import record
from trust.errors import Conflict, Forbidden
from trust.people import actions
from trust.people.models import User
from trust.people.queries import locked_user
from trust.people.sign_in import create_link
from trust.people.totp import forget_totp
from trust.scope import Scope


@transaction.atomic
def reset_totp(actor: Actor, name: str) -> None:
    """The lost device may be signed in, so the person's sign-ins end too."""
    require_shell(actor)
    user = locked_user(name)
    if not user.totp_secret:
        raise Conflict(f"{name} has no authenticator.")
    forget_totp(user)
    actions.end_sign_ins(user)
    record(actor, "user.totp_reset", name)


@transaction.atomic
def recover_admin(actor: Actor, name: str) -> str:
    """Make this a local admin of every tenant, holding no old credential; return its link."""
    require_shell(actor)
    if not User.objects.filter(name=name).exists():
        actions.create_user(actor, name, [Role.ADMIN])
        return create_link(actor, name)
    user = locked_user(name)
    if user.subject:
        raise Conflict(f"{name} belongs to the provider; give another name.")
    revoked = actions.end_access(user)
    user.set_unusable_password()
    user.save(update_fields=["password"])
    forget_totp(user)
    if Role.ADMIN not in user.roles:
        actions.set_roles(actor, name, [*user.roles, Role.ADMIN])
    if not user.is_active:
        actions.set_active(actor, name, active=True)
    actions.change_tenants(actor, user, None)
    record(actor, "user.recovered", name, tokens_revoked=revoked)
    return create_link(actor, name)


@transaction.atomic
def hold_to_roles(actor: Actor, name: str, roles: Collection[str]) -> bool:
    """Leave them no right that these roles lack. Return whether they lost any."""
    require_shell(actor)
    user = locked_user(name)
    before, shared = user.roles, rights_of(user.roles) & rights_of(roles)
    if shared == rights_of(before):
        return False
    named = [role for role in Role if role in before or role in roles]
    user.roles = [role.value for role in named if rights_of([role]) <= shared]
    user.roles = user.roles or [Role.VIEWER.value]
    user.save(update_fields=["roles"])
    record(actor, "user.roles_changed", name, before=before, after=user.roles)
    return True


@transaction.atomic
def hold_to_tenants(actor: Actor, name: str, tenants: Collection[str] | None) -> bool:
    """Leave them no tenant but these, and disable one who has none. Return whether any was lost."""
    require_shell(actor)
    user = locked_user(name)
    if Scope.of(tenants).includes(user.actor.scope):
        return False
    if shared := sorted(filter(user.actor.scope.covers, tenants or ())):
        actions.change_tenants(actor, user, shared)
    elif user.is_active:
        actions.set_active(actor, name, active=False)
    return True


@transaction.atomic
def hold_to_recovery_codes(actor: Actor, name: str, hashes: Collection[str]) -> None:
    require_shell(actor)
    user = locked_user(name)
    left = [code for code in user.recovery_codes if code in hashes]
    if left != user.recovery_codes:
        user.recovery_codes = left
        user.save(update_fields=["recovery_codes"])
        record(actor, "user.recovery_codes_voided", name, left=len(left))


@transaction.atomic
def void_password(actor: Actor, name: str) -> None:
    require_shell(actor)
    user = locked_user(name)
    user.set_unusable_password()
    user.save(update_fields=["password"])
    record(actor, "user.password_voided", name)


def require_shell(actor: Actor) -> None:
    if actor.kind != "system":
        raise Forbidden("That is done on the server, with `sandwatch user`.")
