"""Replaces stored events. A row of `event_revisions` stands for the work that a step leaves:
first its findings are folded, then its old bytes are purged.
"""

import uuid
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ingest.store.engine import Engine, Transaction, marks
from ingest.store.interface import PendingBatch, Revision, StoreUnavailable
from ingest.store.rollups import add_to_rollups, cells_of, remove_from_rollups
from ingest.store.rows import EVENT_COLUMNS, ROW_COLUMNS, Row, quoted, to_event, to_record, to_row
from sandwatch.events import StoredEvent

_ONE_EVENT = '"time" = ? AND sender = ? AND id = ?'
# An update that changes nothing is how both engines can be asked to lock a row.
_LOCK = f"UPDATE events SET batch = batch WHERE {_ONE_EVENT} RETURNING batch, {quoted(ROW_COLUMNS)}"
_INSERT = (
    f"INSERT INTO events (batch, {quoted(ROW_COLUMNS)}) VALUES ({marks(1 + len(ROW_COLUMNS))}) "
    "ON CONFLICT DO NOTHING RETURNING batch"
)


def revise(db: Transaction, revisions: Sequence[Revision]) -> list[bool]:
    removed: list[Row] = []
    added: list[Row] = []
    findings: list[Row] = []
    done = []
    for revision in revisions:
        found = db.run(_LOCK, to_row(revision.before)[:3])
        done.append(bool(found) and _event(found[0][1:]) == revision.before)
        if not done[-1]:
            continue
        batch, old = found[0][0], found[0][1:]
        new = to_row(revision.after, revision.salt, to_record(old).text_hash)
        # A folder may have read either version by then, and could not count the findings once.
        if db.run("SELECT 1 FROM event_batches WHERE number = ?", [batch]):
            raise StoreUnavailable("Some events have yet to be folded; try again.")
        db.run(f"DELETE FROM events WHERE {_ONE_EVENT}", old[:3])
        removed.append(old)
        if db.run(_INSERT, [batch, *new]):
            added.append(new)
            if revision.findings:
                bare = replace(revision.after, excerpt="", attributes={})
                findings.append(to_row(replace(bare, redactions=list(revision.findings))))
    if removed:
        remove_from_rollups(db, removed)
        add_to_rollups(db, cells_of(added))
        pending = msgspec.json.encode(findings).decode() if findings else ""
        db.run("INSERT INTO event_revisions VALUES (?, ?)", [uuid.uuid4().hex, pending])
    return done


def pending_findings(db: Transaction, limit: int) -> list[PendingBatch]:
    found = db.run("SELECT id, findings FROM event_revisions WHERE findings <> '' LIMIT ?", [limit])
    return [
        PendingBatch(name, [_event(row) for row in msgspec.json.decode(findings)])
        for name, findings in found
    ]


def finish_findings(db: Transaction, ids: Sequence[str]) -> None:
    db.run_many("UPDATE event_revisions SET findings = '' WHERE id = ?", [(i,) for i in ids])


def purge(engine: Engine) -> bool:
    with engine.reading() as db:
        steps = db.run("SELECT id FROM event_revisions WHERE findings = ''")
    if not steps:
        return True
    purged = engine.purge()
    with engine.writing() as db:
        db.run_many("DELETE FROM event_revisions WHERE id = ?", steps)
    return purged


def _event(row: Row) -> StoredEvent:
    return to_event(row[: len(EVENT_COLUMNS)])
