"""Redacts an event field by field, so that a failure costs only the field."""

import re
from operator import attrgetter
from typing import Any, Literal

from msgspec.structs import fields, replace

from sandwatch.events import REDACTION_FAILED, Event, Redaction
from sandwatch.redaction.fingerprints import FINGERPRINT
from sandwatch.redaction.markers import KIND
from sandwatch.redaction.structures import MAX_NAME_BYTES, Walk, digest_suffix
from sandwatch.redaction.text import TextRedactor, encode

MAX_REDACTIONS = 256

_LONG_FIELDS = {"resource": 1024, "destination": 1024}
_SHORT_FIELDS = tuple(f.name for f in fields(Event) if f.type is str and f.name != "excerpt")
_short_values = attrgetter(*_SHORT_FIELDS)
_KIND = re.compile(KIND)
_FINGERPRINT = re.compile(f"(?:{FINGERPRINT})?")


def redact_event(
    text: TextRedactor, event: Event, by: Literal["runner", "server"], max_text_bytes: int
) -> None:
    walk = Walk(text, max_text_bytes)
    if not _short_fields_are_plain(text, event):
        original_id = event.id
        for name in _SHORT_FIELDS:
            _redact_field(walk, event, name, _LONG_FIELDS.get(name, MAX_NAME_BYTES))
        if any(found.field == "id" and not found.fingerprint for found in walk.found):
            # With no fingerprint in it, what is left of the id may be another event's too.
            event.id = digest_suffix(encode(str(original_id))).decode()
    _redact_field(walk, event, "excerpt", max_text_bytes)
    if event.attributes:
        event.attributes = _redact_attributes(walk, event.attributes)
    if event.redactions or walk.found:
        listed = _listed(text, walk, event.redactions, by)
        ours = list(dict.fromkeys(replace(found, by=by) for found in walk.found))[:MAX_REDACTIONS]
        event.redactions = listed[: MAX_REDACTIONS - len(ours)] + ours


def _short_fields_are_plain(text: TextRedactor, event: Event) -> bool:
    """Clear all the ids and names of an ordinary event in one pass."""
    try:
        values = _short_values(event)
        joined = "\n".join(values)
        fit = joined.isascii() and max(map(len, values)) <= MAX_NAME_BYTES
        return fit and text.scanner.is_quiet(joined.encode())
    except Exception:
        return False


def _redact_field(walk: Walk, event: Event, name: str, limit: int) -> None:
    if value := getattr(event, name):
        try:
            value = walk.string(value, (name,), limit=limit, unique=name == "id")
        except Exception:
            value = ""
            walk.found.append(Redaction(kind=REDACTION_FAILED, field=name))
        setattr(event, name, value)


def _redact_attributes(walk: Walk, attributes: Any) -> dict[str, Any]:
    copy: dict[str, Any] = {}
    failure = Redaction(kind=REDACTION_FAILED, field="attributes")
    if not isinstance(attributes, dict):
        walk.found.append(failure)
        return copy
    for key in list(attributes):
        try:
            walk.member(attributes, key, copy, ("attributes",))
        except Exception:
            # The key may be what failed, so it is not named.
            walk.found.append(failure)
    return copy


def _listed(
    text: TextRedactor, walk: Walk, listed: list[Redaction], by: Literal["runner", "server"]
) -> list[Redaction]:
    """Return what is sound in the sender's own list, which is as hostile as the rest."""

    def vetted(entry: Redaction) -> Redaction:
        if not (_KIND.fullmatch(entry.kind) and _FINGERPRINT.fullmatch(entry.fingerprint)):
            raise ValueError("malformed redaction")
        kind = entry.kind if not text.scanner.scan(entry.kind.encode()) else "secret"
        field, locator = (
            walk.string(value, ("redactions",), limit=MAX_NAME_BYTES)
            for value in (entry.field, entry.locator)
        )
        author = "runner" if by == "server" else entry.by
        return replace(entry, kind=kind, field=field, locator=locator, by=author)

    kept: list[Redaction] = []
    for entry in listed[:MAX_REDACTIONS] if isinstance(listed, list) else [listed]:
        try:
            kept.append(vetted(entry))
        except Exception:
            walk.found.append(Redaction(kind=REDACTION_FAILED, field="redactions"))
    return kept
