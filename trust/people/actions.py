"""Changes to people."""

from collections.abc import Iterable

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from trust.actors import SYSTEM, Actor, Right, Role
from trust.audit.log import record
from trust.errors import Conflict, Forbidden, Invalid
from trust.people.models import SignInLink, User
from trust.people.queries import get_user, is_person, locked_user
from trust.text import checked_name, checked_tenants
from trust.tokens.models import Token


@transaction.atomic
def create_user(
    actor: Actor,
    name: str,
    roles: Iterable[str],
    *,
    tenants: Iterable[str] | None = None,
    password: str | None = None,
    automation: bool = False,
) -> User:
    actor.require(Right.ADMINISTER, tenant="")
    if name.lower() == SYSTEM.name:
        raise Invalid("The name system is kept for the server's own actions.")
    user = User(
        name=checked_name("user", name),
        roles=_checked_roles(roles, automation=automation),
        automation=automation,
        tenants=checked_tenants(tenants),
    )
    user.set_password(None if automation else password)
    try:
        user.save()
    except IntegrityError:
        raise Conflict(f"A user named {name} exists already.") from None
    record(
        actor, "user.created", name, roles=user.roles, tenants=user.tenants, automation=automation
    )
    return user


@transaction.atomic
def ensure_admin(actor: Actor, name: str) -> User:
    """Return the first admin of the whole install, making one with this name if there is none."""
    return _first_admin() or create_user(actor, name, [Role.ADMIN])


@transaction.atomic
def set_roles(actor: Actor, name: str, roles: Iterable[str]) -> User:
    actor.require(Right.ADMINISTER, tenant="")
    _lock_admins()
    user = _local_user(name)
    before, user.roles = user.roles, _checked_roles(roles, automation=user.automation)
    user.save(update_fields=["roles"])
    _require_an_admin_left(actor)
    record(actor, "user.roles_changed", name, before=before, after=user.roles)
    return user


@transaction.atomic
def set_tenants(actor: Actor, name: str, tenants: Iterable[str] | None) -> User:
    actor.require(Right.ADMINISTER, tenant="")
    _lock_admins()
    user = _local_user(name)
    change_tenants(actor, user, checked_tenants(tenants))
    _require_an_admin_left(actor)
    return user


def change_tenants(actor: Actor, user: User, tenants: list[str] | None) -> None:
    """For actions, which check the right to it."""
    before, user.tenants = user.tenants, tenants
    if before != tenants:
        user.save(update_fields=["tenants"])
        reach = ", ".join(tenants) if tenants else "every tenant"
        record(
            actor,
            "user.tenants_changed",
            user.name,
            tenants_before=before,
            tenants=tenants,
            reach=reach,
        )


@transaction.atomic
def set_active(actor: Actor, name: str, *, active: bool) -> User:
    """Disabling ends sign-ins, links and tokens for good: enabling brings none of them back."""
    actor.require(Right.ADMINISTER, tenant="")
    _lock_admins()
    user = locked_user(name)
    user.is_active = active
    user.save(update_fields=["is_active"])
    _require_an_admin_left(actor)
    if active:
        record(actor, "user.enabled", name)
    else:
        revoked = end_access(user)
        record(actor, "user.disabled", name, tokens_revoked=revoked)
    return user


def end_sign_ins(user: User) -> None:
    """Those half done too. The caller holds the user's lock."""
    user.epoch += 1
    user.save(update_fields=["epoch"])
    SignInLink.objects.filter(user=user).delete()


def end_access(user: User) -> int:
    """End their sign-ins, the invitations that they made, and their tokens, which are counted."""
    end_sign_ins(user)
    invited = User.objects.filter(sponsor=user.name, last_login=None)
    SignInLink.objects.filter(user__in=invited).delete()
    return Token.objects.filter(user=user, revoked_at=None).update(revoked_at=timezone.now())


def set_own_password(actor: Actor, password: str) -> User:
    if not is_person(actor):
        raise Forbidden("Only a person has a password.")
    user = get_user(actor.name)
    if user.subject:
        raise Invalid("You sign in through the provider, so you have no password here.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    # Hashing is slow on purpose, so it stays outside the transaction.
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        record(actor, "user.password_set", user.name)
    return user


def _local_user(name: str) -> User:
    user = locked_user(name)
    if user.subject:
        raise Conflict(f"{name} has roles and tenants from their groups at the provider.")
    return user


def _lock_admins() -> None:
    """Or two admins could each remove the other, each seeing one left."""
    list(User.objects.filter(tenants__isnull=True).select_for_update(no_key=True).order_by("id"))


def _first_admin() -> User | None:
    users = User.objects.filter(is_active=True, tenants__isnull=True).order_by("id")
    return next((user for user in users if Role.ADMIN in user.roles), None)


def _require_an_admin_left(actor: Actor) -> None:
    if actor.kind == "user" and _first_admin() is None:
        raise Conflict("That would leave no admin; make another one first.")


def _checked_roles(roles: Iterable[str], *, automation: bool) -> list[str]:
    chosen = set(roles)
    if not chosen or not chosen <= set(Role):
        raise Invalid(f"Give one or more of the roles {', '.join(Role)}.")
    if automation and chosen & {Role.APPROVER, Role.ADMIN}:
        raise Invalid("An automation account cannot approve, so it is neither approver nor admin.")
    return [role.value for role in Role if role in chosen]
