"""Loads events within this process, through the same pipeline as the routes."""

from django.db import transaction

from ingest.commits import GroupCommit
from ingest.pipeline import events_of
from ingest.receipts import Report
from ingest.sources.interface import Hints
from ingest.sources.reading import Reading
from ingest.tallying import only_tenant
from trust import keys
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.redaction import server_redactor


def import_events(actor: Actor, source: str, data: bytes) -> Report:
    import_reading(actor, Reading(source, [data], Hints()), report := Report())
    return report


def import_reading(actor: Actor, reading: Reading, report: Report) -> None:
    """If the file breaks off, what came before is kept, and is on the report."""
    actor.require(Right.SEND_EVENTS)
    commit = GroupCommit()
    try:
        for event in events_of(actor, reading, report, server_redactor(), keys.event_id_key()):
            commit.keep(event, report)
    finally:
        commit.tally(actor, report)
        commit.flush()
        record_import(actor, report)


def record_import(actor: Actor, report: Report) -> None:
    """A token's holder sends events all day; from a person or a shell, it is an act on record."""
    if actor.kind in ("system", "user"):
        tenant = only_tenant(actor)
        with transaction.atomic():
            record(actor, "events.imported", report.source, tenant=tenant, accepted=report.accepted)
