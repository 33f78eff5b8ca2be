"""What people had forbidden in the data that a restore replaces. The restore keeps it forbidden."""

from collections.abc import Iterator
from datetime import datetime

import msgspec
from django.db import DatabaseError, transaction
from django.db.models import Q
from django.utils import timezone

from console.backups.people import Access, narrow_people, read_access
from evidence.retention.actions import place_hold
from evidence.retention.models import Hold
from fleet.states.adoption import adopt_if_unknown
from fleet.states.issuing import ensure_fleet
from fleet.states.models import Fleet
from fleet.toggles.models import Toggle
from sandwatch.signatures import Signed
from trust.actors import SYSTEM, Actor
from trust.errors import Refused
from trust.tokens.actions import revoke_token
from trust.tokens.models import Token


class Narrowings(msgspec.Struct, frozen=True):
    # Of the install that they belong to.
    root_digest: str
    # Each fleet's signed state.
    states: dict[str, str]
    # The hashes of tokens that were revoked, or rotated out.
    ended_tokens: list[str]
    # And of all that were rotated, some of which were still in their overlap.
    rotated_tokens: list[str]
    people: dict[str, Access]
    # Tenant, start, end and reason.
    legal_holds: list[tuple[str, datetime | None, datetime | None, str]]


def read_narrowings(root_digest: str) -> Narrowings | None:
    """None if the database is too far gone to say."""
    ended = ~Q(revoked_at=None) | ~Q(rotated_at=None) & Q(expires_at__lte=timezone.now())
    try:
        return Narrowings(
            root_digest,
            dict(Fleet.objects.values_list("name", "signed")),
            list(Token.objects.filter(ended).values_list("secret_hash", flat=True)),
            list(Token.objects.exclude(rotated_at=None).values_list("secret_hash", flat=True)),
            read_access(),
            _legal_holds(),
        )
    except DatabaseError:
        return None


def narrow_again(narrowings: Narrowings) -> Iterator[str]:
    """Go through the usual actions, and say what was done."""
    standing = Toggle.objects.filter(lifted_at=None)
    before = set(standing.values_list("pk", flat=True))
    for fleet, signed in narrowings.states.items():
        try:
            with transaction.atomic():
                ensure_fleet(fleet)
                state = msgspec.json.decode(signed, type=Signed)
                adopt_if_unknown(Actor("system", SYSTEM.name, fleet=fleet), state)
        except Refused as error:
            yield f"The state of fleet {fleet} was not carried over: {error}"
    for toggle in standing.exclude(pk__in=before):
        yield f"Set again, as it was set after the backup: {toggle}"

    ended, rotated = set(narrowings.ended_tokens), set(narrowings.rotated_tokens)
    for token in Token.objects.filter(revoked_at=None):
        if token.secret_hash in ended and token.works:
            yield f"Revoked again: {revoke_token(SYSTEM, token.pk)}"
        elif token.secret_hash in rotated and token.works and not token.rotated_at:
            yield f"Rotate again, as its successor is gone and it has its old life back: {token}"

    yield from narrow_people(narrowings.people)

    placed = _legal_holds()
    for terms in narrowings.legal_holds:
        if terms not in placed:
            tenant, start, end, reason = terms
            hold = place_hold(SYSTEM, reason=reason, tenant=tenant, start=start, end=end)
            yield f"Legal hold placed again: {hold}"


def _legal_holds() -> list[tuple[str, datetime | None, datetime | None, str]]:
    standing = Hold.objects.filter(released_at=None)
    return list(standing.values_list("tenant", "start", "end", "reason"))
