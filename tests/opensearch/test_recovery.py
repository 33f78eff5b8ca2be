"""What a transaction would have ruled out: work that stops half-way, or is overtaken."""

import itertools
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from ingest import intake
from ingest.folding import fold_pending
from ingest.seals.sealing import seal_pending
from ingest.seals.verify import Tally, verify_events
from ingest.store.interface import Filter, Revision, StoreUnavailable, total
from ingest.store.opening import open_store
from ingest.store.opensearch import cluster, writing
from sandwatch.events import Redaction
from tests.support.events import settle, stored_event
from tests.support.opensearch import call
from trust.scope import EVERYTHING

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


class Killed(BaseException):
    pass


@pytest.fixture
def rival(store, store_url, monkeypatch):
    """The same store, as another node has it."""
    monkeypatch.setattr(writing, "PATIENCE_SECONDS", 0)
    with closing(open_store(store_url)) as rival:
        yield rival


@contextmanager
def before_change(store, number, happen):
    """`happen` is called just before the store's nth bulk request, with a way to send it."""
    real, numbers = store._cluster.bulk, itertools.count(1)

    def bulk(changes, allow=()):
        if changes and next(numbers) == number:
            happen(lambda part=slice(None): real(changes[part], allow))
        return real(changes, allow)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store._cluster, "bulk", bulk)
        yield


def kill(send):
    raise Killed


def kill_half_way(send):
    send(slice(1))
    raise Killed


def some_events():
    return [stored_event(time=NOON + timedelta(seconds=s), excerpt="ls") for s in (0, 1, 70)]


def pending(store):
    return sorted(event.id for batch in store.pending_batches(99) for event in batch.events)


def ids(events):
    return sorted(event.id for event in events)


def counted(store):
    widths = (None, timedelta(minutes=1), timedelta(seconds=10))
    [count] = {total(store.aggregate(EVERYTHING, Filter(), bucket=w)).events for w in widths}
    return count


def rolled_up(store):
    """With the journal empty, only rollups answer."""
    settle(store)
    assert store._journal.unsettled_minutes(0, 2**60) == []
    return counted(store)


def test_a_write_that_dies_anywhere_and_is_resent_is_folded_and_sealed_once(db, store, rival):
    sent, folded = [], []
    for step, death, stored in ((2, kill, 0), (2, kill_half_way, 1), (3, kill, 3)):
        sent += (events := some_events())
        with before_change(store, step, death), pytest.raises(Killed):
            store.write(events)
        fold_pending([folded.extend])
        assert rival.write(events) == [False] * stored + [True] * (3 - stored)
        assert counted(store) == len(sent)
        fold_pending([folded.extend])
        assert ids(folded) == ids(sent)
    assert rolled_up(store) == 9
    seal_pending()
    assert verify_events() == Tally(sealed=9, waiting=0)


def test_the_worker_recovers_what_nobody_resends_even_if_it_dies_doing_so(store, time_machine):
    for step in (2, 3, 4):
        time_machine.move_to(NOON)
        with before_change(store, 3, kill), pytest.raises(Killed):
            store.write(events := some_events())
        store.catch_up()
        assert pending(store) == []
        time_machine.shift(60)
        with (
            before_change(store, step, kill_half_way if step == 3 else kill),
            pytest.raises(Killed),
        ):
            store.catch_up()
        time_machine.shift(60)
        store.catch_up()
        assert pending(store) == ids(events)
        assert rolled_up(store) == 3 * (step - 1)


def test_a_writer_that_is_taken_for_dead_and_goes_on_counts_once(store, rival):
    seen, sent = [], []

    def take_over(send):
        rival.catch_up(at_once=True)
        seen.extend(pending(rival))
        settle(rival)

    for step in (2, 3):
        sent += (events := some_events())
        with before_change(store, step, take_over):
            assert store.write(events) == [True] * 3
        take_over(None)
        assert sorted(seen) == ids(sent)
    assert rolled_up(store) == 6


def test_events_that_land_after_their_batch_was_given_up_are_found(store, rival):
    def land_late(send):
        settle(rival)
        send()
        raise Killed

    with before_change(store, 2, land_late), pytest.raises(Killed):
        store.write(events := some_events())
    rival.catch_up()
    assert pending(rival) == ids(events)
    assert rolled_up(rival) == 3


def test_a_request_that_is_repeated_after_a_lost_reply_counts_once(store):
    with before_change(store, 2, lambda send: send(slice(2))):
        assert store.write(events := some_events()) == [True] * 3
    assert pending(store) == ids(events)


def test_an_old_day_that_is_lost_holds_up_neither_readiness_nor_recovery(
    store, rival, node_url, monkeypatch
):
    lost = f"/{store._cluster.address.prefix}-events-2020-01-01?wait_for_active_shards=0"
    call(node_url, "PUT", lost, {"settings": {"routing.allocation.require._name": "nowhere"}})
    monkeypatch.setattr(cluster, "PAUSES", ())
    monkeypatch.setattr(intake, "event_store", lambda: store)
    with before_change(store, 3, kill), pytest.raises(Killed):
        store.write(events := some_events())
    rival.catch_up(at_once=True)
    assert pending(rival) == ids(events)
    assert intake.store_answers()
    with pytest.raises(StoreUnavailable):
        store.page(EVERYTHING, Filter(), limit=1)


def test_a_slow_recount_does_not_overwrite_a_later_one(store, rival):
    def overtake(send):
        rival.write(some_events())
        settle(rival)

    # After finishing the batch come the minutes, then the hour.
    for step in (2, 3):
        store.write(some_events())
        with before_change(store, step, overtake):
            settle(store)
        assert rolled_up(store) == 6 * (step - 1)


def test_expiry_that_dies_and_is_repeated_changes_no_total(store):
    store.write(events := some_events())
    settle(store)
    records = list(store.scan(EVERYTHING, Filter()))
    for step in (1, 2):
        with before_change(store, step, kill_half_way), pytest.raises(Killed):
            store.expire_events(records)
        assert counted(store) == 3
    store.write(some_events())
    assert rolled_up(store) == 6
    store.expire_events(records)
    assert rolled_up(store) == 6
    # Once an event has expired, nothing says that it had been seen.
    assert store.write(events) == [True] * 3
    assert rolled_up(store) == 9


def test_a_revision_that_dies_leaves_one_event_and_keeps_its_findings(store):
    store.write([event := stored_event(time=NOON, id="secret", tool="secret")])
    settle(store)
    cleaned, finding = replace(event, id="clean", tool="clean"), Redaction(kind="token")
    for step, left in ((3, event), (4, cleaned)):
        with before_change(store, step, kill), pytest.raises(Killed):
            store.revise([Revision(event, cleaned, [finding])])
        settle(store)
        assert store.page(EVERYTHING, Filter(), limit=9).events == [left]
        [group] = store.aggregate(EVERYTHING, Filter(), group_by=["tool"])
        assert (group.key, group.totals.events) == ((left.tool,), 1)
    assert [step.events[0].redactions for step in store.pending_findings(9)] == [[finding]]
