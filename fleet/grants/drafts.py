"""Checking what a grant would say."""

from collections.abc import Sequence

from fleet.grants.models import MAX_MINUTES, Grant
from fleet.states.queries import known_fleet
from sandwatch.policy.hosts import parse_rule
from trust.errors import Invalid
from trust.text import redacted_note

MAX_ITEMS = 32
MAX_VALUE_LENGTH = 256


def draft_grant(grant: Grant, *, reason: str, tools: Sequence[str], hosts: Sequence[str]) -> Grant:
    """Check an unsaved grant, and complete it."""
    if grant.kind not in Grant.Kind.values:
        raise Invalid(f"A grant's kind is {' or '.join(Grant.Kind.values)}.")
    if not 1 <= grant.minutes <= MAX_MINUTES:
        raise Invalid(f"A grant lasts from 1 to {MAX_MINUTES} minutes.")
    grant.reason = redacted_note("reason", reason)
    if not grant.reason:
        raise Invalid("Give a reason for breaking the glass.")
    if grant.fleet:
        known_fleet(grant.fleet)
    for name in ("tenant", "user", "session"):
        _exact(name, getattr(grant, name))
    grant.tools = _listed("tool", tools)
    grant.hosts = sorted({_host(host) for host in _listed("host", hosts)})
    if grant.kind == Grant.Kind.DEPLOY:
        if grant.tenant or grant.user or grant.session or tools or hosts:
            raise Invalid("A grant to deploy alone is limited only by fleet.")
    elif bool(grant.user) == bool(grant.session):
        raise Invalid("Name either the user or the session whose sandbox is widened.")
    elif not (tools or hosts):
        raise Invalid("Name the tools or hosts that the grant allows.")
    return grant


def _listed(what: str, values: Sequence[str]) -> list[str]:
    if isinstance(values, str) or len(values) > MAX_ITEMS or "" in values:
        raise Invalid(f"Give a list of at most {MAX_ITEMS} {what}s, none of them empty.")
    return sorted({_exact(what, value) for value in values})


def _host(text: str) -> str:
    try:
        return str(parse_rule(text))
    except ValueError as error:
        raise Invalid(f"Write each host as host:port, but here {error}.") from None


def _exact(what: str, value: str) -> str:
    """Runners compare these letter for letter, so a tidied value would grant nothing."""
    if len(value) > MAX_VALUE_LENGTH or not value.isprintable() or value != value.strip():
        raise Invalid(
            f"A {what} is one line of at most {MAX_VALUE_LENGTH} characters, "
            "with no space at either end."
        )
    if redacted_note(what, value) != value:
        raise Invalid(f"The {what} looks like a secret.")
    return value
