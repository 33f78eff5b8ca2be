"""Accounts that follow the provider. One is found by issuer and subject, never by name."""

from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone

from trust.actors import Actor
from trust.audit.log import record
from trust.errors import Conflict, Forbidden, Invalid
from trust.people.actions import change_tenants, create_user, end_access, end_sign_ins
from trust.people.models import User
from trust.people.queries import locked_user
from trust.people.recovery import require_shell
from trust.sso.provider import Provider
from trust.text import checked_name

# No person's name holds a colon.
PROVIDER = Actor("system", "provider:oidc")


def account_for(provider: Provider, claims: Mapping[str, object]) -> User:
    """Make or update the account of someone whom the provider has just vouched for."""
    groups = _groups(claims, provider.groups_claim)
    roles, tenants = provider.access(groups)
    user = _follow(provider, claims, roles, tenants)
    # Only now, so that the loss of roles is committed.
    if user is None or not roles:
        if any(group in provider.groups for group in groups):
            raise Forbidden("Your groups give different roles for tenants that do not overlap.")
        raise Forbidden("None of your groups at the provider has a role here.")
    if not user.is_active:
        raise Forbidden("Your account here is disabled.")
    return user


@transaction.atomic
def bind_account(actor: Actor, provider: Provider, name: str, subject: str) -> None:
    """Hand an account over to the provider, whose groups govern it from its next sign-in."""
    require_shell(actor)
    user, identity = locked_user(name), _identity(provider, subject)
    if user.automation:
        raise Invalid(f"{name} is an automation account, which cannot sign in.")
    if holder := User.objects.filter(**identity).exclude(pk=user.pk).first():
        raise Conflict(f"That subject has the account {holder} already.")
    user.set_unusable_password()
    User.objects.filter(pk=user.pk).update(
        **identity, password=user.password, sponsor="", vouched_at=timezone.now()
    )
    end_sign_ins(user)
    record(actor, "user.bound", name, issuer=provider.issuer)


@transaction.atomic
def _follow(
    provider: Provider, claims: Mapping[str, object], roles: list[str], tenants: list[str] | None
) -> User | None:
    identity = _identity(provider, claims.get("sub"))
    user = User.objects.select_for_update(no_key=True).filter(**identity).first()
    if user is None:
        if not roles:
            return None
        user = create_user(PROVIDER, _free_name(provider, claims), roles, tenants=tenants)
        user.issuer, user.subject = identity["issuer"], identity["subject"]
    before, user.roles, user.vouched_at = user.roles, roles, timezone.now()
    user.save(update_fields=["issuer", "subject", "roles", "vouched_at"])
    if before != roles:
        revoked = None if roles else end_access(user)
        record(
            PROVIDER,
            "user.roles_changed",
            user.name,
            before=before,
            after=roles,
            tokens_revoked=revoked,
        )
    if roles:
        change_tenants(PROVIDER, user, tenants)
    return user


def _identity(provider: Provider, subject: object) -> dict[str, str]:
    if not (isinstance(subject, str) and 0 < len(subject) <= 255 and subject.isprintable()):
        raise Invalid("A subject is 1 to 255 printable characters.")
    return {"issuer": provider.issuer, "subject": subject}


def _free_name(provider: Provider, claims: Mapping[str, object]) -> str:
    given = next(filter(None, map(claims.get, (provider.name_claim, "email", "sub"))))
    try:
        name = checked_name("user", str(given))
    except Invalid as error:
        raise Invalid(
            f"The provider's name for you cannot be used here. {error} "
            "SANDWATCH_OIDC_NAME_CLAIM chooses another claim."
        ) from None
    if User.objects.filter(name__iexact=name).exists():
        raise Conflict(
            f"Another account is named {name}. If it is yours, an operator can bind it to your "
            f"subject, {claims['sub']}, with `sandwatch user bind`."
        )
    return name


def _groups(claims: Mapping[str, object], claim: str) -> list[str]:
    """A claim's own name may hold dots; failing that, they lead into nested claims."""
    found = claims.get(claim)
    if found is None:
        found = claims
        for part in claim.split("."):
            found = found.get(part) if isinstance(found, Mapping) else None
    return [each for each in (found if isinstance(found, list) else [found]) if type(each) is str]
