"""Ways back in, for a shell on the server alone."""

from django.db import transaction

from trust.actors import Actor, Role
from trust.audit.log import record
from trust.errors import Conflict, Forbidden
from trust.people import actions
from trust.people.models import User
from trust.people.queries import locked_user
from trust.people.sign_in import create_link
from trust.people.totp import forget_totp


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


def require_shell(actor: Actor) -> None:
    if actor.kind != "system":
        raise Forbidden("That is done on the server, with `sandwatch user`.")
