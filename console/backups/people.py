"""What people could do in the data that a restore replaces. The restore gives none of them more.

Nothing is copied forward, since the restore may be there to undo an intruder's changes.
"""

import hashlib
from collections.abc import Iterator, Mapping

import msgspec

from trust.actors import SYSTEM, Role
from trust.people import recovery
from trust.people.actions import set_active
from trust.people.models import User


class Access(msgspec.Struct, frozen=True):
    is_active: bool
    roles: list[str]
    tenants: list[str] | None
    # Digests, which only tell whether these have changed. Empty for none.
    password: str
    authenticator: str
    recovery_codes: list[str]


def read_access() -> dict[str, Access]:
    return {user.name: _access_of(user) for user in User.objects.all()}


def narrow_people(later: Mapping[str, Access]) -> Iterator[str]:
    for user in User.objects.filter(name__in=later).order_by("name"):
        yield from _narrow(user, later[user.name])
    admins = User.objects.filter(is_active=True, tenants__isnull=True)
    if later and not any(Role.ADMIN in user.roles for user in admins):
        yield "No admin is left. Make one with `sandwatch user recover NAME`."


def _narrow(user: User, later: Access) -> Iterator[str]:
    name, then = user.name, _access_of(user)
    if then.is_active and not later.is_active:
        set_active(SYSTEM, name, active=False)
        yield f"Disabled again: {name}"
    if recovery.hold_to_roles(SYSTEM, name, later.roles):
        yield f"Roles taken away again: {name}"
    if recovery.hold_to_tenants(SYSTEM, name, later.tenants):
        yield f"Tenants taken away again: {name}"
    recovery.hold_to_recovery_codes(SYSTEM, name, later.recovery_codes)
    other_authenticator = then.authenticator != later.authenticator
    if then.password and (other_authenticator or then.password != later.password):
        recovery.void_password(SYSTEM, name)
        yield (
            f"{name} had changed their password or authenticator, so the old password is void. "
            f"Let them in with `sandwatch user link {name}`."
        )
    if other_authenticator and then.authenticator:
        yield f"{name} has an old authenticator back. Run `sandwatch user reset-totp {name}`."
    elif other_authenticator:
        yield f"{name} has to set up their authenticator again."


def _access_of(user: User) -> Access:
    password = _digest(user.password) if user.has_usable_password() else ""
    return Access(
        user.is_active,
        user.roles,
        user.tenants,
        password,
        _digest(user.totp_secret),
        user.recovery_codes,
    )


def _digest(secret: str) -> str:
    return secret and hashlib.sha256(secret.encode()).hexdigest()
