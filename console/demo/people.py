"""The demo's people: one account for each role."""

from trust.actors import SYSTEM, Actor, Role
from trust.people.actions import create_user, set_active, set_roles
from trust.people.models import User
from trust.people.queries import list_users

_ROLES = (Role.ADMIN, Role.RESPONDER, Role.APPROVER, Role.AUDITOR, Role.VIEWER)
ACCOUNTS = {role.value: f"demo-{role}" for role in _ROLES}


def account(role: Role) -> User:
    """Restored, if a visitor has changed it."""
    name = ACCOUNTS[role]
    user = next((user for user in list_users(SYSTEM) if user.name == name), None)
    if user is None:
        return create_user(SYSTEM, name, [role])
    if not user.is_active:
        user = set_active(SYSTEM, name, active=True)
    return user if role in user.roles else set_roles(SYSTEM, name, [role])


def cast(role: Role) -> Actor:
    return account(role).actor
