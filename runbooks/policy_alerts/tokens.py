"""A warning before a token expires: a runner without one hears of no toggle."""

from collections import defaultdict

from django.utils import timezone

from ingest.detectors.findings import Finding, Span
from runbooks.policy_alerts.once import report_once
from trust.tokens.models import Token
from trust.tokens.queries import expiring_tokens

SIGNAL = "token_expiry"
_NAMED = 3


def warn_of_expiring_tokens() -> None:
    """One ticket for the tokens that were minted on one day and end on one, as a fleet's are."""
    by_day, now = defaultdict(list), timezone.now()
    for token in expiring_tokens():
        by_day[token.created_at.date(), f"{token.expires_at:%Y-%m-%d}"].append(token)
    report_once(
        Finding(
            signal=SIGNAL,
            key=f"{SIGNAL}:{minted}:{day}",
            severity="ticket",
            title=f"Tokens in use expire on {day}: {_named(tokens)}",
            span=Span(now, now),
            count=len(tokens),
        )
        for (minted, day), tokens in by_day.items()
    )


def _named(tokens: list[Token]) -> str:
    names = ", ".join(f"{token.kind} {token.name}" for token in tokens[:_NAMED])
    return f"{names} and {len(tokens) - _NAMED} more" if len(tokens) > _NAMED else names
