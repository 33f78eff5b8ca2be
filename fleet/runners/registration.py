"""A short-lived runner trades its fleet's enrolment token for a token of its own."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from sandwatch.control.messages import Registered, Registration
from sandwatch.tokens import spelled
from trust import keys
from trust.actors import Right
from trust.audit.log import record
from trust.errors import Busy, Forbidden, Unauthenticated
from trust.tokens.models import Token, hash_secret
from trust.tokens.queries import presented_token

LIFETIME = timedelta(hours=1)
KEEP_LAPSED = timedelta(days=1)
# Bounds the rows that one enrolment token can cause.
MAX_RUNNERS = 10_000


def enrolment_token(authorization: str) -> Token:
    token = presented_token(authorization)
    token.actor.require(Right.REGISTER)
    return token


@transaction.atomic
def register(enrolment: Token, registration: Registration) -> Registered:
    """The name follows from the runner's secret key, so none can ask for another's.

    The same key gives the same name and token again, for another hour: on any node, after an
    outage, and after a restore.
    """
    enrolment, now = (
        Token.objects.select_for_update(no_key=True).get(pk=enrolment.pk),
        timezone.now(),
    )
    if not enrolment.works:
        raise Unauthenticated(f"This token is {enrolment.state}.")
    key = registration.key.hex()
    name = f"{enrolment.name}-{keys.stamp(f'runner name {enrolment.fleet} {key}')[:12]}"
    characters = keys.stamp(f"runner token {enrolment.secret_hash} {key}")[:40]
    secret = spelled("runner", characters, keys.root_hash())
    named = list(Token.objects.filter(kind=Token.Kind.RUNNER, fleet=enrolment.fleet, name=name))
    if any(each.revoked_at for each in named):
        raise Forbidden(f"The token of the runner {name} has been revoked.")
    if any(each.registered_by_id is None for each in named):
        raise Forbidden(f"The runner {name} has a token that an admin minted.")
    ends_at = min(now + LIFETIME, enrolment.expires_at or now + LIFETIME)
    if not enrolment.registered.filter(secret_hash=hash_secret(secret)).update(expires_at=ends_at):
        if enrolment.registered.filter(expires_at__gt=now).count() >= MAX_RUNNERS:
            raise Busy(f"This enrolment token has {MAX_RUNNERS:,} runners; mint another.")
        token = enrolment.registered.create(
            kind=Token.Kind.RUNNER,
            name=name,
            fleet=enrolment.fleet,
            tenants=enrolment.tenants,
            secret_hash=hash_secret(secret),
            prefix=secret[:8],
            created_by=enrolment.actor.label,
            expires_at=ends_at,
        )
        record(enrolment.actor, "runner.registered", name, fleet=token.fleet, token=token.pk)
    return Registered(
        runner=name, fleet=enrolment.fleet, token=secret, seconds=(ends_at - now).total_seconds()
    )


def forget_lapsed_registrations() -> None:
    """A revoked one stays, as it is what keeps that runner out."""
    lapsed = Token.objects.filter(
        registered_by__isnull=False,
        revoked_at=None,
        expires_at__lt=timezone.now() - KEEP_LAPSED,
        lease=None,
    )
    if lapsed.exists():
        lapsed.delete()
