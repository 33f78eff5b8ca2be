"""What holds for the SQL engines alone."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from threading import Barrier
from urllib.parse import urlsplit

import pytest
import time_machine

from ingest.store import sql
from ingest.store.interface import Filter, StoreUnavailable
from ingest.store.opening import open_store
from tests.support.databases import POSTGRES_URL, disconnect_all
from tests.support.events import stored_event
from tests.support.opensearch import OPENSEARCH_URL
from trust.errors import Conflict
from trust.scope import EVERYTHING

pytestmark = pytest.mark.skipif(bool(OPENSEARCH_URL), reason="events are on OpenSearch")


def stored(store):
    return store.page(EVERYTHING, Filter(), limit=100).events


def test_newer_data_is_refused(store):
    with store._engine.writing() as db:
        db.run("INSERT INTO event_store_versions VALUES (99)")
    with pytest.raises(Conflict, match="newer Sandwatch"):
        store.migrate()


def test_a_reader_does_not_wait_for_a_writer(store):
    store.write([event := stored_event()])
    with store._engine.writing() as db:
        db.run("DELETE FROM events")
        assert stored(store) == [event]


def test_a_failed_write_leaves_nothing(store, monkeypatch):
    monkeypatch.setattr(sql, "add_to_rollups", lambda db, rows: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store.write([stored_event()])
    assert stored(store) == store.pending_batches(1) == []


def test_a_file_that_cannot_be_opened_is_a_passing_fault(tmp_path):
    with pytest.raises(StoreUnavailable):
        open_store(f"sqlite:///{tmp_path / 'missing' / 'events'}").write([stored_event()])


if POSTGRES_URL:

    def test_days_get_a_partition_once_they_are_near(store):
        def homes():
            with store._engine.reading() as db:
                return dict(db.run("SELECT id, tableoid::regclass::text FROM events"))

        now = datetime(2026, 3, 2, 12, tzinfo=UTC)
        early = stored_event(id="early", time=now + timedelta(days=10))
        with time_machine.travel(now):
            store.write([stored_event(id="today", time=now), early])
        assert homes() == {"today": "events_20260302", "early": "events_default"}
        with time_machine.travel(early.time):
            assert store.write([early]) == [False]
        assert homes() == {"today": "events_20260302", "early": "events_20260312"}

    def test_expiry_drops_the_partitions_that_it_has_emptied(store, time_machine):
        def partitions():
            with store._engine.reading() as db:
                return sorted(db.run("SELECT relid::text FROM pg_partition_tree('events')"))

        time_machine.move_to(now := datetime(2026, 3, 9, 12, tzinfo=UTC))
        store.write([stored_event(time=now - timedelta(days=days)) for days in (3, 2, 0)])
        going, held, today = store.scan(EVERYTHING, Filter())
        store.expire_events([going, today])
        store.release_space(now - timedelta(days=1))
        names = ["events", "events_20260307", "events_20260309", "events_default"]
        assert partitions() == [(name,) for name in names]
        assert store.write([going.event, held.event]) == [True, False]

    def test_the_pool_keeps_to_its_size_and_replaces_all_that_a_restart_cut(store, store_url):
        def backend(_):
            with pooled._engine.reading() as db:
                together.wait(30)
                return db.run("SELECT pg_backend_pid()")[0]

        together = Barrier(6)
        with closing(open_store(store_url, 6)) as pooled, ThreadPoolExecutor(12) as threads:
            assert len(set(threads.map(backend, range(12)))) == 6
            disconnect_all(urlsplit(store_url).path.removeprefix("/"))
            assert pooled.write([stored_event()]) == [True]
