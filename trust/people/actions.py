"""Changes to people."""

from collections.abc import Iterable

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from trust.actors import SYSTEM, Actor, Right, Role
from trust.audit.log import record
from trust.errors import Conflict, Forbidden, Invalid
from trust.people.models import User
from trust.people.queries import get_user, is_person
from trust.text import checked_name, checked_tenants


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
    user = get_user(name)
    before, user.roles = user.roles, _checked_roles(roles, automation=user.automation)
    user.save(update_fields=["roles"])
    _require_an_admin_left(actor)
    record(actor, "user.roles_changed", name, before=before, after=user.roles)
    return user


@transaction.atomic
def set_active(actor: Actor, name: str, *, active: bool) -> User:
    """A disabled person's sign-ins, links and tokens stop working at once."""
    actor.require(Right.ADMINISTER, tenant="")
    user = get_user(name)
    user.is_active = active
    user.save(update_fields=["is_active"])
    _require_an_admin_left(actor)
    record(actor, "user.enabled" if active else "user.disabled", name)
    return user


def set_own_password(actor: Actor, password: str) -> User:
    if not is_person(actor):
        raise Forbidden("Only a person has a password.")
    user = get_user(actor.name)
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
