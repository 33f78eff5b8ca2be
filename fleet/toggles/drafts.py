"""Checking what a toggle would say."""

from fleet.toggles.models import Toggle
from trust.errors import Invalid
from trust.text import checked_name, redacted_note

MAX_VALUE_LENGTH = 256


def draft_toggle(*, kind: str, target: str, fleet: str, tenant: str, runner: str) -> Toggle:
    """Return an unsaved toggle."""
    if kind not in Toggle.Kind.values:
        raise Invalid(f"A toggle's kind is one of {', '.join(Toggle.Kind.values)}.")
    if not target:
        raise Invalid("Name the tool to disable as the target.")
    return Toggle(
        kind=kind,
        target=_exact("target", target),
        fleet=fleet and checked_name("fleet", fleet),
        tenant=_exact("tenant", tenant),
        runner=runner and checked_name("runner", runner),
    )


def _exact(what: str, value: str) -> str:
    """Runners compare these letter for letter, so a tidied value would stop nothing."""
    if len(value) > MAX_VALUE_LENGTH:
        raise Invalid(f"The {what} is longer than {MAX_VALUE_LENGTH} characters.")
    if not value.isprintable() or value != value.strip():
        raise Invalid(f"The {what} has control characters, or spaces at either end.")
    if redacted_note(what, value) != value:
        raise Invalid(f"The {what} looks like a secret.")
    return value
