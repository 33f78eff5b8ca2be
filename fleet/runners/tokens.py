"""Checking many runners' tokens in one query, since a change wakes all their polls at once."""

from collections.abc import Sequence

from trust.actors import Right
from trust.errors import Refused
from trust.tokens.models import Token, hash_secret
from trust.tokens.queries import authenticate


def runner_tokens(authorizations: Sequence[str]) -> list[Token | Refused]:
    """For each `Authorization` header, its runner's token or why it is refused."""
    hashes = [hash_secret(header.strip().partition(" ")[2].strip()) for header in authorizations]
    valid = Token.objects.filter(kind=Token.Kind.RUNNER, revoked_at=None).in_bulk(
        hashes, field_name="secret_hash"
    )
    return [
        valid[digest] if digest in valid and _is_bearer(header) else _refusal(header)
        for header, digest in zip(authorizations, hashes, strict=True)
    ]


def _is_bearer(header: str) -> bool:
    return header.lstrip().lower().startswith("bearer ")


def _refusal(header: str) -> Refused:
    try:
        authenticate(header).require(Right.TAKE_CONTROL)
    except Refused as error:
        return error
    return Refused("This token cannot be used by a runner.")
