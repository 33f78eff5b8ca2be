import threading

from django.db import connection

from console.backups.snapshot import snapshot
from ingest.folding import fold_pending
from ingest.store.copying import sql
from ingest.store.schema import _STEPS
from tests.support.events import stored_event


def rows_of(tables, name):
    [table] = [table for table in tables if table.name == name]
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def test_a_batch_is_not_folded_between_the_two_snapshots(transactional_db, store, monkeypatch):
    store.write([stored_event()])
    folder = threading.Thread(target=lambda: (fold_pending([]), connection.close()))
    opening = sql.SqlCopier.snapshot

    def after_a_fold(copier):
        folder.start()
        folder.join(0.5)
        return opening(copier)

    monkeypatch.setattr(sql.SqlCopier, "snapshot", after_a_fold)
    with snapshot({}) as contents:
        folder.join()
        assert store.pending_batches(1) == []
        assert rows_of(contents.control, "ingest_foldedbatch") == []
        [batch] = rows_of(contents.events, "event_batches")
        assert [event["batch"] for event in rows_of(contents.events, "events")] == [batch["id"]]


def test_each_event_is_read_once_while_others_arrive(transactional_db, store, monkeypatch):
    monkeypatch.setattr(sql, "ROWS_PER_STEP", 3)
    first = stored_event()
    events = [first, *(stored_event(time=first.time) for _ in range(9))]
    store.write(events)
    with snapshot({}) as contents:
        store.write([stored_event()])
        read = [row["id"] for row in rows_of(contents.events, "events")]
    assert read == sorted(event.id for event in events)


def test_every_table_of_the_event_store_is_copied():
    made = {part.split()[0] for step in _STEPS for part in step.split("CREATE TABLE")[1:]}
    assert made == set(sql.TABLES)
