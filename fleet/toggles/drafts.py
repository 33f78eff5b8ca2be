"""Checking what a toggle would say."""

import re
from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from fleet.toggles.kinds import Argument, spec_of
from fleet.toggles.models import ARGUMENTS, Toggle
from ingest.store.rows import storable
from sandwatch.policy.hosts import normalise_target
from sandwatch.redaction.fingerprints import FINGERPRINT
from trust.errors import Invalid
from trust.redaction import server_redactor
from trust.text import checked_name

MAX_VALUE_LENGTH = 256
MAX_ROLES = 64
# The largest whole number that every JSON reader keeps exact.
MAX_LIMIT = 2**53 - 1


class ToggleTerms(TypedDict, total=False):
    """A toggle's arguments, of which its kind takes some, and its scope."""

    target: str
    roles: Sequence[str]
    limit: int | None
    session: str
    user: str
    fleet: str
    tenant: str
    runner: str


def draft_toggle(kind: str, **terms: Unpack[ToggleTerms]) -> Toggle:
    """Return an unsaved toggle."""
    if unknown := terms.keys() - ToggleTerms.__annotations__:
        raise TypeError(f"a toggle has no {', '.join(sorted(unknown))}")
    spec = spec_of(kind)
    given: dict[str, Any] = {k: v for k, v in terms.items() if v not in (None, "", (), [])}
    if extra := (given.keys() & ARGUMENTS) - {argument.name for argument in spec.arguments}:
        raise Invalid(f"A toggle of the kind {kind} takes no {' or '.join(sorted(extra))}.")
    if spec.needs_one_of and not given.keys() & spec.needs_one_of:
        raise Invalid(f"Name the {' or '.join(spec.needs_one_of)} that this toggle is for.")
    toggle = Toggle(kind=kind, tenant=_exact("tenant", given.get("tenant", "")))
    for name in given.keys() & {"fleet", "runner"}:
        setattr(toggle, name, checked_name(name, given[name]))
    for argument in spec.arguments:
        if argument.name in given:
            setattr(toggle, argument.name, _checked(argument, given[argument.name]))
        elif argument.required:
            place = " as the target" if argument.name == "target" else ""
            raise Invalid(f"Name the {argument.label.lower()}{place}. {argument.help}")
    return toggle


def _checked(argument: Argument, value: Any) -> object:
    match argument.holds:
        case "number":
            if not 0 < value <= MAX_LIMIT:
                raise Invalid(f"The limit is a whole number from 1 to {MAX_LIMIT:,}.")
            return value
        case "names":
            if isinstance(value, str) or len(value) > MAX_ROLES or "" in value:
                raise Invalid(f"Give a list of at most {MAX_ROLES} roles, none of them empty.")
            return sorted({_exact("role", role) for role in value})
        case "fingerprint":
            if not re.fullmatch(FINGERPRINT, value):
                raise Invalid("The target is a fingerprint of 16 hex digits, never the secret.")
            return value
        case "host":
            return _host(value)
    return _exact(argument.name, value)


def _host(value: str) -> str:
    try:
        host = normalise_target(value)
    except ValueError as error:
        raise Invalid(f"The target is a host or host:port, but {error}.") from None
    if any(_exact("host", form) != form for form in (value, host)):
        raise Invalid("That host looks like it holds a secret; name its parent domain instead.")
    return host


def _exact(what: str, value: str) -> str:
    """Runners compare these letter for letter, so a tidied value would stop nothing.

    One that looks like a secret is kept as its redaction, which runners can match too.
    """
    if len(value) > MAX_VALUE_LENGTH:
        raise Invalid(f"The {what} is longer than {MAX_VALUE_LENGTH} characters.")
    is_odd = not value.isprintable() or value != value.strip()
    if is_odd and (what not in ("session", "user") or storable(value) != value):
        raise Invalid(f"The {what} has control characters, or spaces at either end.")
    return server_redactor().redact_text(value)[0]
