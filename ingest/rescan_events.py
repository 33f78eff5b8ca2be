"""What today's rules would change in one stored event."""

import re

from msgspec.structs import replace

from ingest.similarity import similarity_of
from ingest.store.interface import Revision
from sandwatch.events import MAX_EVENT_BYTES, REDACTION_FAILED, Redaction, StoredEvent
from sandwatch.redaction import Redactor

# Ingest makes such ids after redacting, so a resent event would get the same one again.
_SERVERS_OWN_ID = re.compile(r"[0-9a-f]{32}-[0-9]+")


class RescanFailed(Exception):
    """Ingest would drop the field. Here a faulty plugin would erase history that way."""


def revision_of(event: StoredEvent, redactor: Redactor) -> Revision | None:
    # The stored list is set aside, or its entries would be taken for a sender's and restamped.
    own_id = event.id if _SERVERS_OWN_ID.fullmatch(event.id) else ""
    after = replace(event, redactions=[], id="" if own_id else event.id)
    redactor.redact_event(after, by="server", max_text_bytes=MAX_EVENT_BYTES)
    found = _checked(after.redactions)
    listed = [
        replace(
            entry,
            field=rescanned(entry.field, redactor),
            locator=rescanned(entry.locator, redactor),
        )
        for entry in event.redactions
    ]
    if not found and listed == event.redactions:
        return None
    after.id, after.redactions = own_id or after.id, list(dict.fromkeys([*listed, *found]))
    after.similarity = event.similarity and similarity_of(after.excerpt)
    counted = {entry.fingerprint for entry in listed}
    return Revision(event, after, [entry for entry in found if entry.fingerprint not in counted])


def rescanned(text: str, redactor: Redactor) -> str:
    text, found = redactor.redact_text(text)
    _checked(found)
    return text


def _checked(found: list[Redaction]) -> list[Redaction]:
    if any(entry.kind == REDACTION_FAILED for entry in found):
        raise RescanFailed
    return found
