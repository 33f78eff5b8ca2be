"""The indices, and what the cluster does when it is busy, closed or away."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from ingest.store.interface import Filter, StoreUnavailable, total
from ingest.store.opening import open_store
from ingest.store.opensearch import cluster
from tests.support.events import settle, stored_event
from tests.support.opensearch import call
from tests.support.services import free_port
from tests.support.tls_front import tls_front
from trust.errors import Conflict
from trust.scope import EVERYTHING

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
DAY = timedelta(days=1)


@pytest.fixture
def prefix(store):
    return store._cluster.address.prefix


def test_near_days_have_an_index_each_which_goes_once_it_is_old_and_empty(
    store, prefix, node_url, time_machine
):
    def days():
        return sorted(n.split("-", 2)[2] for n in call(node_url, "GET", f"/{prefix}-events-*"))

    time_machine.move_to(NOON)
    store.write([stored_event(time=NOON + n * DAY) for n in (-1, 0, -5000, 5000)])
    assert days() == ["2026-03-01", "2026-03-02", "other"]
    store.expire_events(list(store.scan(EVERYTHING, Filter(end=NOON))))
    store.release_space(NOON + DAY)
    assert len(days()) == 3
    time_machine.shift(200 * DAY)
    store.release_space(NOON + DAY)
    assert days() == ["2026-03-02", "other"]


def test_items_that_get_429_are_sent_again_and_other_refusals_are_not_acknowledged(
    store, prefix, node_url, time_machine, monkeypatch, caplog
):
    def block(**blocks):
        settings = {f"index.blocks.{name}": value for name, value in blocks.items()}
        call(node_url, "PUT", f"/{prefix}-events-other/_settings", settings)

    def two_events():
        return [stored_event(time=NOON), stored_event(time=NOON - 5000 * DAY)]

    time_machine.move_to(NOON)
    store.write(two_events())
    pauses = []
    monkeypatch.setattr(cluster.time, "sleep", pauses.append)
    # What the cluster does by itself when a disk is nearly full.
    block(read_only_allow_delete=True)
    with pytest.raises(StoreUnavailable):
        store.write(refused := two_events())
    assert "429 cluster_block_exception" in caplog.text
    assert tuple(pauses) == cluster.PAUSES
    monkeypatch.setattr(cluster.time, "sleep", lambda _: block(read_only_allow_delete=None))
    assert store.write(two_events()) == [True, True]

    time_machine.shift(10)
    block(write=True)
    with pytest.raises(StoreUnavailable):
        store.write(refused)
    assert "403 cluster_block_exception" in caplog.text
    block(write=None)
    assert store.write(refused) == [False, True]
    settle(store)
    assert total(store.aggregate(EVERYTHING, Filter())).events == 6


def test_many_groups_are_read_in_parts(store, monkeypatch):
    monkeypatch.setattr(cluster, "GROUPS_PER_READ", 2)
    tools = ["", "a", "b"]
    times = [NOON, NOON + timedelta(minutes=1)]
    store.write([stored_event(time=time, tool=tool) for time in times for tool in tools])
    settle(store)
    groups = store.aggregate(EVERYTHING, Filter(), group_by=["tool"], bucket=timedelta(minutes=1))
    assert [(g.bucket, *g.key, g.totals.events) for g in groups] == [
        (time, tool, 1) for time in times for tool in tools
    ]


def test_newer_data_is_refused(store, prefix, node_url):
    template = {"index_patterns": [f"{prefix}-later"], "version": 99}
    call(node_url, "PUT", f"/_index_template/{prefix}-later", template)
    with pytest.raises(Conflict, match="newer Sandwatch"):
        store.migrate()


def test_a_password_a_ca_and_a_second_node_are_used(store, prefix, node_url, tmp_path, caplog):
    def write(url):
        with closing(open_store(url)) as remote:
            return remote.write([stored_event()])

    with tls_front(node_url, tmp_path, "writer:p@ss/word") as (address, ca):
        nodes = f"127.0.0.1:{free_port()},{address}/{prefix}"
        assert write(f"opensearch+https://writer:p%40ss%2Fword@{nodes}?ca={ca}") == [True]
        with pytest.raises(StoreUnavailable):
            write(f"opensearch+https://writer:mistyped@{nodes}?ca={ca}")
        assert "401" in caplog.text
        with pytest.raises(StoreUnavailable):
            write(f"opensearch+https://writer:p%40ss%2Fword@{address}/{prefix}")
        assert "CERTIFICATE_VERIFY_FAILED" in caplog.text
    assert "mistyped" not in caplog.text
