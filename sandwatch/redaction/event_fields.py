"""Redacts an event field by field, so that a failure costs only the field."""

import re
from typing import Any, Literal

from msgspec.structs import replace

from sandwatch.events import REDACTION_FAILED, Event, Redaction
from sandwatch.redaction.budget import Budget, allowance
from sandwatch.redaction.fingerprints import FINGERPRINT
from sandwatch.redaction.markers import KIND
from sandwatch.redaction.screening import NAME_FIELDS, suspect_parts
from sandwatch.redaction.structures import MAX_NAME_BYTES, Walk, digest_suffix
from sandwatch.redaction.text import TextRedactor, encode

MAX_REDACTIONS = 256

_LONG_FIELDS = {"resource": 1024, "destination": 1024}
_KIND = re.compile(KIND)
_FINGERPRINT = re.compile(f"(?:{FINGERPRINT})?")


def redact_event(
    text: TextRedactor, event: Event, by: Literal["runner", "server"], max_text_bytes: int
) -> None:
    suspects = suspect_parts(text.scanner, event, max_text_bytes)
    if not suspects and not event.redactions:
        return
    walk = Walk(text, max_text_bytes)
    if "names" in suspects:
        original_id = event.id
        for name in NAME_FIELDS:
            _redact_field(walk, event, name, _LONG_FIELDS.get(name, MAX_NAME_BYTES))
        if any(found.field == "id" and not found.fingerprint for found in walk.found):
            # With no fingerprint in it, what is left of the id may be another event's too.
            event.id = digest_suffix(encode(str(original_id))).decode()
    if "excerpt" in suspects:
        _redact_field(walk, event, "excerpt", max_text_bytes)
    if "attributes" in suspects:
        _redact_field(walk, event, "attributes", max_text_bytes)
    if event.redactions or walk.found:
        listed = _listed(text, walk, event.redactions, by) if event.redactions else []
        ours = _capped(walk.found)
        event.redactions = listed[: MAX_REDACTIONS - len(ours)]
        event.redactions += [replace(found, by=by) for found in ours]


def _redact_field(walk: Walk, event: Event, name: str, limit: int) -> None:
    def redact(value: Any) -> Any:
        if name == "attributes":
            return _redact_attributes(walk, value)
        return walk.string(value, (name,), limit=limit, unique=name == "id")

    if not (value := getattr(event, name)):
        return
    try:
        with Budget(len(str(value))) as budget:
            value = redact(value)
        # Shorter now, it will be allowed less when it is next redacted, and must pass then too.
        if budget.spent > allowance(size := len(str(value))):
            with Budget(size):
                value = redact(value)
    except Exception:
        value = {} if name == "attributes" else ""
        walk.found.append(Redaction(kind=REDACTION_FAILED, field=name))
    setattr(event, name, value)


def _redact_attributes(walk: Walk, attributes: dict[str, Any]) -> dict[str, Any]:
    copy: dict[str, Any] = {}
    for key in attributes.keys():  # noqa: SIM118 (what is no mapping must fail here)
        try:
            walk.member(attributes, key, copy, ("attributes",))
        except Exception:
            # The key may be what failed, so it is not named.
            walk.found.append(Redaction(kind=REDACTION_FAILED, field="attributes"))
    return copy


def _capped(found: list[Redaction]) -> list[Redaction]:
    """A list that is cut short says so, and keeps its other failures."""
    found = list(dict.fromkeys(found))
    if len(found) <= MAX_REDACTIONS:
        return found
    found.sort(key=lambda finding: finding.kind != REDACTION_FAILED)
    return [*found[: MAX_REDACTIONS - 1], Redaction(kind=REDACTION_FAILED, field="redactions")]


def _listed(
    text: TextRedactor, walk: Walk, listed: list[Redaction], by: Literal["runner", "server"]
) -> list[Redaction]:
    """Return what is sound in the sender's own list, which is as hostile as the rest."""

    def vetted(entry: Redaction) -> Redaction:
        if not (_KIND.fullmatch(entry.kind) and _FINGERPRINT.fullmatch(entry.fingerprint)):
            raise ValueError("malformed redaction")
        kind = "secret" if any(text.scanner.scan(entry.kind.encode())) else entry.kind
        field, locator = (
            walk.string(value, ("redactions",), limit=MAX_NAME_BYTES)
            for value in (entry.field, entry.locator)
        )
        author = "runner" if by == "server" else entry.by
        return replace(entry, kind=kind, field=field, locator=locator, by=author)

    kept: list[Redaction] = []
    for entry in listed[:MAX_REDACTIONS] if isinstance(listed, list) else [listed]:
        try:
            with Budget(0):
                kept.append(vetted(entry))
        except Exception:
            walk.found.append(Redaction(kind=REDACTION_FAILED, field="redactions"))
    return kept
