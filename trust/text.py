"""Checks on what people type, before it is kept."""

import re
from collections.abc import Iterable

from trust.errors import Invalid
from trust.redaction import server_redactor

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@+-]{0,127}")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
MAX_NOTE_LENGTH = 2000


def checked_name(what: str, name: str) -> str:
    """A name for a person, runner, fleet or channel."""
    if not _NAME.fullmatch(name):
        raise Invalid(
            f"A {what} name starts with a letter or digit and has at most 128 letters, digits "
            "and . _ @ + -"
        )
    if any(found.kind != "email_address" for found in server_redactor().redact_text(name)[1]):
        raise Invalid(f"That {what} name looks like a secret.")
    return name


def checked_tenants(tenants: Iterable[str] | None) -> list[str] | None:
    """None stands for every tenant."""
    if tenants is None:
        return None
    names = sorted({redacted_note("tenant", tenant) for tenant in tenants})
    if not names or "" in names:
        raise Invalid("Name at least one tenant, none of them empty, or leave the limit out.")
    return names


def redacted_note(what: str, text: str) -> str:
    """A reason or a note, without the secrets that get pasted into such fields."""
    if len(text) > MAX_NOTE_LENGTH:
        raise Invalid(f"The {what} is longer than {MAX_NOTE_LENGTH} characters.")
    return server_redactor().redact_text(_UNSTORABLE.sub("\ufffd", text.strip()))[0]
