"""Checking many runners' tokens in one query, since a change wakes all their polls at once."""

from collections.abc import Sequence

from trust.actors import Right
from trust.errors import Refused
from trust.tokens.models import Token
from trust.tokens.queries import presented_tokens


def runner_tokens(authorizations: Sequence[str]) -> list[Token | Refused]:
    """For each `Authorization` header, its runner's token or why it is refused."""
    return [
        token if isinstance(token, Refused) or token.kind == Token.Kind.RUNNER else _refusal(token)
        for token in presented_tokens(authorizations)
    ]


def _refusal(token: Token) -> Refused:
    try:
        token.actor.require(Right.TAKE_CONTROL)
    except Refused as error:
        return error
    return Refused("This token cannot be used by a runner.")
