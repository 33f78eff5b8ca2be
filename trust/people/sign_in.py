"""Proving who one is: by a one-time link, or by a password set after the first sign-in."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils import timezone

from sandwatch.tokens import new_secret
from trust.actors import Actor
from trust.audit.log import record
from trust.errors import Forbidden, Invalid
from trust.people.models import SignInLink, User
from trust.people.queries import get_user
from trust.tokens.models import hash_secret

LINK_LIFETIME = timedelta(hours=24)
PASSWORD_TRIES = 5
PASSWORD_PAUSE = timedelta(minutes=5)


@transaction.atomic
def create_link(actor: Actor, name: str) -> str:
    """Whoever holds a link becomes that person, so only a shell on the server may make one."""
    if actor.kind != "system":
        raise Forbidden("Sign-in links are made on the server, with `sandwatch user link`.")
    user = get_user(name)
    if not user.is_active:
        raise Invalid(f"{name} is disabled.")
    if user.automation:
        raise Invalid(f"{name} is an automation account, which cannot sign in; give it a token.")
    secret = new_secret("link")
    SignInLink.objects.filter(expires_at__lte=timezone.now()).delete()
    SignInLink.objects.create(
        user=user, secret_hash=hash_secret(secret), expires_at=timezone.now() + LINK_LIFETIME
    )
    record(actor, "user.link_created", name)
    return f"{settings.PUBLIC_URL}/sign-in/{secret}"


@transaction.atomic
def sign_in_with_link(secret: str) -> User:
    link = (
        SignInLink.objects.select_for_update()
        .filter(secret_hash=hash_secret(secret), expires_at__gt=timezone.now())
        .first()
    )
    if link is None or not link.user.is_active:
        raise Forbidden("This sign-in link has been used or has expired.")
    link.delete()
    record(link.user.actor, "user.signed_in", link.user.name, method="link")
    return link.user


def sign_in_with_password(name: str, password: str) -> User:
    user = _count_try(name)
    if user is None:
        make_password(password)  # Takes as long as a real check, so that names cannot be probed.
    elif user.check_password(password):
        with transaction.atomic():
            User.objects.filter(pk=user.pk).update(wrong_passwords=0, password_paused_until=None)
            record(user.actor, "user.signed_in", user.name, method="password")
        return user
    raise Forbidden(
        f"Wrong name or password. After {PASSWORD_TRIES} wrong tries, a name's password does not "
        f"work for {PASSWORD_PAUSE.seconds // 60} minutes."
    )


@transaction.atomic
def sign_out(actor: Actor) -> None:
    record(actor, "user.signed_out", actor.name)


@transaction.atomic
def _count_try(name: str) -> User | None:
    """A try counts as wrong until it proves right, so that parallel guesses gain nothing."""
    if not name.isprintable():
        return None
    user = User.objects.select_for_update().filter(name=name, is_active=True).first()
    now = timezone.now()
    if user is None or (user.password_paused_until and user.password_paused_until > now):
        return None
    user.wrong_passwords += 1
    if user.wrong_passwords >= PASSWORD_TRIES:
        user.wrong_passwords, user.password_paused_until = 0, now + PASSWORD_PAUSE
    user.save(update_fields=["wrong_passwords", "password_paused_until"])
    return user
