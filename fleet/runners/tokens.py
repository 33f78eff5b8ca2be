"""Checking many runners' tokens in one query, since a change wakes all their polls at once."""

from collections.abc import Sequence

from trust.actors import Right
from trust.errors import Refused
from trust.tokens.models import Token, hash_secret
from trust.tokens.queries import authenticate
from trust.tokens.usage import note_use


def runner_tokens(authorizations: Sequence[str]) -> list[Token | Refused]:
    """For each `Authorization` header, its runner's token or why it is refused."""
    hashes = [hash_secret(header.strip().partition(" ")[2].strip()) for header in authorizations]
    found = Token.objects.filter(kind=Token.Kind.RUNNER, secret_hash__in=hashes)
    valid = {token.secret_hash: token for token in found if token.works}
    for token in valid.values():
        note_use(token)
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
