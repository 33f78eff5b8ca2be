"""The part of the store's contract that sealing, export and expiry rely on."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from ingest.store import records
from ingest.store.interface import Filter, Revision, total
from ingest.store.opensearch import cluster
from sandwatch.evidence.seals import micros
from tests.support.events import settle, stored_event
from trust.scope import EVERYTHING, Scope

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
DAY = timedelta(days=1)


def scanned(store):
    return list(store.scan(EVERYTHING, Filter()))


def test_a_scan_gives_each_event_once_in_order_with_a_salt_of_its_own(store, monkeypatch):
    monkeypatch.setattr(records, "ROWS_PER_READ", 2)
    monkeypatch.setattr(cluster, "HITS_PER_READ", 2)
    events = [stored_event(time=NOON + n // 3 * DAY, id=f"e{n}", excerpt="ls") for n in range(6)]
    store.write(events[::-1])
    assert [each.event for each in scanned(store)] == events
    assert len({each.salt for each in scanned(store)}) == 6
    assert [pending for _, pending in store.at(EVERYTHING, [micros(NOON)])] == [True] * 3
    store.finish_batches([batch.id for batch in store.pending_batches(9)])
    assert [pending for _, pending in store.at(EVERYTHING, [micros(NOON)])] == [False] * 3
    assert store.at(Scope.of(["acme"]), [micros(NOON)]) == []


def test_text_expires_with_its_salt_and_the_hash_stays_the_same(store):
    store.write([stored_event(excerpt="ls", attributes={"a": 1}, tool="shell")])
    [before] = scanned(store)
    store.expire_text([before._replace(salt="of an earlier revision")])
    assert scanned(store) == [before]
    store.expire_text([before])
    [after] = scanned(store)
    assert (after.has_text, after.salt, after.leaf()) == (False, "", before.leaf())
    assert len(store.page(EVERYTHING, Filter(text="shell"), limit=1).events) == 1


def test_rollups_outlive_events_and_expire_by_tenant_and_day(store):
    times = [NOON + n * DAY + timedelta(minutes=m) for n in (0, 1) for m in range(3)]
    store.write([stored_event(time=time, tenant=t) for time in times for t in "ab"])
    settle(store)
    store.expire_events(scanned(store))
    midnight = NOON.replace(hour=0)
    assert store.rollup_days(midnight + DAY) == [("a", midnight), ("b", midnight)]
    assert max(iter(lambda: store.expire_rollups("a", midnight, 3), 0)) == 3
    assert store.rollup_days(midnight + DAY) == [("b", midnight)]
    assert (scanned(store), total(store.aggregate(EVERYTHING, Filter())).events) == ([], 9)


def test_expired_events_stay_counted_when_others_of_their_minute_come_and_change(store):
    def counts():
        widths = (None, timedelta(seconds=10), timedelta(minutes=1))
        [answer] = {total(store.aggregate(EVERYTHING, Filter(), bucket=w)).events for w in widths}
        return answer

    store.write([stored_event(time=NOON, id=name) for name in "abc"])
    settle(store)
    going, *_, held = scanned(store)
    store.expire_events([going])
    store.expire_events([going])
    assert counts() == 3
    store.write([stored_event(time=NOON, id="late")])
    assert counts() == 4
    settle(store)
    assert store.revise([Revision(held.event, replace(held.event, tool="new"), [])]) == [True]
    assert counts() == 4
