"""Proving who one is. A link, a password or the provider comes first; a code may have to follow."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils import timezone

from sandwatch.tokens import new_secret
from trust.actors import Actor
from trust.audit.log import record
from trust.errors import Forbidden, Invalid
from trust.people import throttle
from trust.people.models import SignInLink, User
from trust.people.queries import get_user
from trust.tokens.models import hash_secret

LINK_LIFETIME = timedelta(hours=24)


@transaction.atomic
def create_link(actor: Actor, name: str) -> str:
    """Whoever holds a link becomes that person, so only a shell on the server may make one."""
    if actor.kind != "system":
        raise Forbidden("Sign-in links are made on the server, with `sandwatch user link`.")
    link = new_link(get_user(name), LINK_LIFETIME)
    record(actor, "user.link_created", name)
    return link


def new_link(user: User, lifetime: timedelta) -> str:
    """For actions, which check the right to it."""
    if not user.is_active:
        raise Invalid(f"{user} is disabled.")
    if user.automation:
        raise Invalid(f"{user} is an automation account, which cannot sign in; give it a token.")
    if not user.roles:
        raise Invalid(f"{user} has lost their roles at the provider.")
    secret = new_secret("link")
    SignInLink.objects.create(
        user=user, secret_hash=hash_secret(secret), expires_at=timezone.now() + lifetime
    )
    return f"{settings.PUBLIC_URL}/sign-in/{secret}"


def forget_expired_links() -> None:
    SignInLink.objects.filter(expires_at__lte=timezone.now()).delete()


@transaction.atomic
def redeem_link(secret: str) -> User:
    link = (
        SignInLink.objects.select_for_update()
        .filter(secret_hash=hash_secret(secret), expires_at__gt=timezone.now())
        .first()
    )
    if link is None or not link.user.is_active:
        raise Forbidden("This sign-in link has been used or has expired.")
    link.delete()
    return link.user


def check_password(name: str, password: str, origin: throttle.Origin) -> User:
    local = User.objects.filter(is_active=True, subject="")
    user = local.filter(name=name).first() if name.isprintable() else None

    def is_right() -> bool:
        if user is None:
            make_password(password)  # As slow as a real check, so that names cannot be probed.
            return False
        return user.check_password(password)

    if throttle.guess(throttle.password_limits(name, origin), name, "password", is_right) and user:
        return user
    raise Forbidden("Wrong name or password.")


@transaction.atomic
def sign_in(user: User, method: str) -> None:
    """Once every proof is in."""
    record(user.actor, "user.signed_in", user.name, method=method)


@transaction.atomic
def sign_out(actor: Actor) -> None:
    record(actor, "user.signed_out", actor.name)
