import shutil
from types import SimpleNamespace

import pytest

from ingest.store.interface import Filter, StoreUnavailable
from ingest.store.opening import open_store
from ingest.store.room import LEFT_FREE_BYTES
from tests.support.events import stored_event
from trust.scope import EVERYTHING


def test_room_that_expiry_made_inside_the_file_lets_events_in_again(tmp_path, monkeypatch):
    store = open_store(f"sqlite:///{tmp_path / 'events.sqlite3'}")
    store.migrate()
    store.write([stored_event(excerpt="word " * 400) for _ in range(100)])
    disk = SimpleNamespace(total=2**40, free=LEFT_FREE_BYTES - 100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    with pytest.raises(StoreUnavailable, match="disk is full"):
        store.write([stored_event()])

    store.finish_batches([batch.id for batch in store.pending_batches(10)])
    store.expire_events(list(store.scan(EVERYTHING, Filter())))
    assert store.write([stored_event()]) == [True]
    store.close()
