"""Loads events within this process, through the same pipeline as the routes."""

from django.conf import settings
from django.db import transaction

from ingest.commits import GroupCommit
from ingest.pipeline import MAX_FILE_BYTES, Upload
from ingest.receipts import Receipt
from ingest.sources.interface import Hints
from trust.actors import Actor, Right
from trust.audit.log import record


def import_events(actor: Actor, source: str, data: bytes) -> Receipt:
    actor.require(Right.SEND_EVENTS)
    hints = Hints(opa_deny_rules=settings.OPA_DENY_RULES)
    commit = GroupCommit()
    receipt = commit.add(Upload(actor, source, data, hints=hints, max_bytes=MAX_FILE_BYTES))
    commit.flush()
    # A token's holder sends events all day; from a shell on the server, it is an act on record.
    if actor.kind == "system":
        with transaction.atomic():
            record(actor, "events.imported", source, accepted=receipt.accepted)
    return receipt
