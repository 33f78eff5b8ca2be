"""Saving, trying and removing mappings. One decides which tenant an event belongs to."""

import hashlib
import re

from django.db import transaction
from django.utils import timezone

from ingest.mappings.models import FieldMapping
from ingest.mappings.queries import get_mapping
from ingest.previews import preview
from ingest.receipts import Report
from ingest.sources.mapping import JSON, read_mapping
from ingest.sources.registry import AUTO, SOURCES
from ingest.store.rows import storable
from sandwatch.events import StoredEvent
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Conflict, Invalid
from trust.redaction import server_redactor
from trust.text import checked_name

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_TAKEN = (*SOURCES, AUTO, JSON, "new", "preview")


@transaction.atomic
def save_mapping(actor: Actor, name: str, text: str, *, is_new: bool = False) -> FieldMapping:
    actor.require(Right.ADMINISTER, tenant="")
    if not _NAME.fullmatch(name):
        raise Invalid("A mapping's name has at most 64 lower-case letters, digits, - and _.")
    if checked_name("mapping", name) in _TAKEN or (
        is_new and FieldMapping.objects.filter(name=name).exists()
    ):
        raise Conflict(f"The name {name} is taken.")
    text = storable(text).replace("\r\n", "\n")
    source = read_mapping(name, text).source
    values = {"text": text, "source": source, "saved_by": actor.label, "saved_at": timezone.now()}
    saved, _ = FieldMapping.objects.update_or_create(name=name, defaults=values)
    digest = hashlib.sha256(text.encode()).hexdigest()
    record(actor, "mapping.saved", name, source=source, sha256=digest)
    return saved


@transaction.atomic
def remove_mapping(actor: Actor, name: str) -> None:
    actor.require(Right.ADMINISTER, tenant="")
    get_mapping(actor, name).delete()
    record(actor, "mapping.removed", name)


def preview_mapping(actor: Actor, text: str, samples: str) -> tuple[list[StoredEvent], Report]:
    """The samples are kept nowhere."""
    actor.require(Right.ADMINISTER, tenant="")
    return preview(read_mapping("preview", storable(text)), samples, server_redactor())
