"""What every engine must do. The suite's settings choose the engine."""

import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from msgspec.structs import replace

from ingest.store import cuts
from ingest.store.interface import OVERFLOW, Filter, Tally, Totals
from ingest.store.opening import open_store
from sandwatch.events import Redaction
from tests.support.events import settle, stored_event
from trust.errors import Invalid
from trust.scope import EVERYTHING, Scope

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
VALUES = {
    "tenant": ["", "acme", "globex"],
    "type": ["tool_call", "egress"],
    "decision": [None, "allow", "deny"],
    "reason": ["", "blocked", "quota", "toggle", OVERFLOW],
    "role": ["", "analyst", "coder"],
    "endpoint": ["/a", "/b"],
    "tool": ["shell", "python", "browser"],
    "runner": ["r-1", "r-2"],
    "destination": ["", "a.example", "b.example"],
    "session": ["s-1", "s-2"],
}


def found(store, scope=EVERYTHING, **where):
    return store.page(scope, Filter(**where), limit=10_000).events


def total(store):
    return sum((group.totals for group in store.aggregate(EVERYTHING, Filter())), Totals())


def test_an_event_comes_back_as_it_was_written(store):
    event = stored_event(
        decision="deny",
        seq=0,
        bytes_out=7,
        user="u-1",
        excerpt="naïve\ttext \\N",
        attributes={"args": ["ls", 1.5, None, {"big": 10**30}]},
        redactions=[Redaction(kind="password", fingerprint="ab12", by="server")],
    )
    store.write([event])
    assert found(store) == [event]


def test_an_event_counts_once_however_often_it_is_written(store):
    first, second = stored_event(), stored_event()
    assert store.write([first, first]) == [True, False]
    assert store.write([first, second]) == [False, True]
    assert store.write([second]) == [False]
    assert total(store).events == 2
    assert [batch.events for batch in store.pending_batches(10)] == [[first], [second]]


def test_identity_is_time_sender_and_id(store):
    others = [{}, {"id": "b"}, {"sender": "runner:r-2"}, {"time": NOON + timedelta(microseconds=1)}]
    events = [stored_event(**{"id": "a", "time": NOON} | other) for other in others]
    assert store.write(events) == [True] * 4


def test_large_writes_are_pending_in_parts_until_finished(store):
    store.write([stored_event() for _ in range(1001)])
    first, second = store.pending_batches(10)
    assert (len(first.events), len(second.events)) == (1000, 1)
    store.finish_batches([first.id, "unknown"])
    assert store.pending_batches(10) == [second]


def test_values_that_engines_refuse_fail_no_batch(store):
    noise = random.Random(1).randbytes(6000).hex()
    events = [
        stored_event(id="a\0", time=NOON, tool="x\0y", attributes={"\0": "\0"}),
        stored_event(id="a\ud800", time=NOON, tenant="\udfff", attributes={"\ud800": ["\ud800"]}),
        stored_event(redactions=[Redaction(kind="key", locator="\ud800")]),
        stored_event(attributes={"nan": float("nan"), "huge": 10**5000}, seq=10**40),
        stored_event(id=f"{noise}1", time=NOON, sender=noise, tenant=noise, destination=noise),
        stored_event(id=f"{noise}2", time=NOON, sender=noise),
        stored_event(time=datetime.min.replace(tzinfo=UTC)),
        stored_event(time=datetime.max.replace(tzinfo=UTC)),
    ]
    assert all(store.write(events))
    assert not any(store.write(events))
    assert total(store).events == len(events)
    settle(store)
    assert len(found(store, Scope.of([noise]))) == 1
    assert len(found(store)) == total(store).events == len(events)
    assert len(found(store, equals={"tool": ["x\0y"]}, text="\0")) == 1
    assert store.aggregate(EVERYTHING, Filter(), bucket=timedelta(days=7))


@pytest.mark.parametrize("group_by", [[], ["session"]])
def test_byte_sums_pass_64_bits(store, group_by):
    for _ in range(3):
        store.write([stored_event(time=NOON, bytes_out=2**63 - 1, bytes_in=2**62)])
    settle(store)
    [group] = store.aggregate(EVERYTHING, Filter(), group_by=group_by)
    assert (group.totals.bytes_out, group.totals.bytes_in) == (3 * (2**63 - 1), 3 * 2**62)


def test_pages_run_newest_first_without_gaps_or_repeats(store):
    events = [stored_event(id=f"e{n:02}", time=NOON + timedelta(seconds=n // 4)) for n in range(12)]
    store.write(events)
    seen, cursor = [], None
    for _ in range(4):
        page = store.page(EVERYTHING, Filter(), limit=3, cursor=cursor)
        seen, cursor = seen + page.events, page.next_cursor
        store.write([stored_event(time=NOON + timedelta(days=1))])
    assert (seen, cursor) == (events[::-1], None)


def test_pages_can_run_oldest_first(store):
    events = [stored_event(id=f"e{n:02}", time=NOON + timedelta(seconds=n // 4)) for n in range(12)]
    store.write(events)
    seen, cursor = [], None
    for _ in range(4):
        page = store.page(EVERYTHING, Filter(), limit=3, cursor=cursor, oldest_first=True)
        seen, cursor = seen + page.events, page.next_cursor
    assert (seen, cursor) == (events, None)


FILTERS = [
    ({"text": "ÄRGER"}, "a"),
    ({"text": "100%"}, "a"),
    ({"text": "%"}, "a"),
    ({"text": 'say "hi"'}, "b"),
    ({"text": "nested"}, ""),
    ({"equals": {"seq": ["3"]}}, "a"),
    ({"equals": {"seq": ["03", "3.0"]}}, ""),
    ({"equals": {"excerpt": ["100% Ärger"]}}, "a"),
    ({"excludes": {"excerpt": [""]}}, "a"),
    ({"equals": {"seq": [""], "decision": [""]}}, "b"),
    ({"equals": {"tenant": []}}, ""),
    ({"excludes": {"tenant": ["acme"]}}, "b"),
    ({"scope": Scope.of(["acme"])}, "a"),
    ({"scope": Scope.of([])}, ""),
    ({"start": NOON, "end": NOON + timedelta(seconds=1)}, "a"),
]


def test_filters_select(store):
    later = NOON + timedelta(seconds=1)
    store.write(
        [
            stored_event(id="a", time=NOON, tenant="acme", seq=3, excerpt="100% Ärger"),
            stored_event(id="b", time=later, attributes={"nested": [{"x": 'Say "Hi"'}]}),
        ]
    )
    for where, ids in FILTERS:
        assert "".join(event.id for event in found(store, **where)) == ids, where


def test_no_text_has_a_meaning_in_a_query(store):
    texts = ["*", "a?c", "abc", "\\", "\\*", "a.*", "_", "a OR b", "tool:*", "' OR 1=1 --", "{{x}}"]
    texts += [
        '"}},{"match_all":{',
        "a\n{}",
        "'); return true; ('",
        "now-1d",
        "\U0001f600",
        "ß" * 1000,
    ]
    # A random id could hold "abc" too.
    store.write(
        [stored_event(id=str(n), type="other", tenant=t, tool=t) for n, t in enumerate(texts)]
    )
    settle(store)
    for text in texts:
        assert [e.tool for e in found(store, equals={"tool": [text]})] == [text]
        assert {e.tool for e in found(store, text=text)} == {t for t in texts if text in t}
        [group] = store.aggregate(Scope.of([text]), Filter(), group_by=["tool"])
        assert group.key == (text,)
        assert found(store, equals={"seq": [text, "9" * 19]}) == []


def test_text_is_found_anywhere_in_a_long_excerpt(store):
    excerpt = random.Random(2).randbytes(20_000).hex()
    store.write([event := stored_event(excerpt=excerpt)])
    for start in range(0, 40_000, 990):
        assert found(store, text=excerpt[start : start + 1000]) == [event]


def test_unknown_fields_and_cursors_are_invalid(store):
    with pytest.raises(Invalid, match="only by"):
        found(store, equals={"search": ["x"]})
    with pytest.raises(Invalid, match="only by"):
        store.aggregate(EVERYTHING, Filter(), group_by=['tool" --'])
    with pytest.raises(Invalid, match="cursor"):
        store.page(EVERYTHING, Filter(), limit=1, cursor="é")


def expected(events, scope, where, group_by, bucket):
    groups = defaultdict(Totals)
    for event in events:
        values = {name: getattr(event, name) or "" for name in VALUES}
        if (
            scope.covers(event.tenant)
            and (where.start or event.time) <= event.time < (where.end or NOON)
            and all(values[name] in wanted for name, wanted in where.equals.items())
            and not any(values[name] in unwanted for name, unwanted in where.excludes.items())
        ):
            start = bucket and event.time - (event.time - EPOCH) % bucket
            allowed, denied = event.decision == "allow", event.decision == "deny"
            totals = Totals(1, allowed, denied, event.bytes_out or 0, event.bytes_in)
            groups[start, tuple(values[name] for name in group_by)] += totals
    return groups


@pytest.mark.parametrize("max_rows", [3, 10_000])
def test_totals_equal_the_raw_events_for_any_query(store, monkeypatch, max_rows):
    monkeypatch.setattr(cuts, "MAX_ROWS", max_rows)
    rng = random.Random(max_rows)

    def moment():
        # Around 1970, so that negative times are covered, and often on a bucket's very edge.
        step = rng.choice([0.001, 10, 60, 3600])
        return EPOCH + timedelta(seconds=rng.uniform(-7200, 7200) // step * step)

    def tests():
        names = rng.sample(list(VALUES), rng.choice([0, 0, 1, 1, 2]))
        return {name: [value or "" for value in rng.sample(VALUES[name], 2)[:-1]] for name in names}

    events = [
        stored_event(
            time=moment(),
            bytes_out=rng.choice([None, rng.randrange(2**40)]),
            bytes_in=rng.randrange(100),
            **{name: rng.choice(values) for name, values in VALUES.items()},
        )
        for _ in range(640)
    ]
    for start in range(0, 600, 100):
        store.write(events[:600][start : start + 150])
    settle(store)
    # These stay pending, so an engine's rollups may be behind them.
    store.write(events[600:])
    for _ in range(200):
        scope = rng.choice([EVERYTHING, Scope.of(["acme"])])
        start, end = (rng.choice([time, time, None]) for time in sorted([moment(), moment()]))
        where = Filter(start, end, tests(), tests())
        # Grouping by a cut's own field shows OVERFLOW in place of the values past the cap.
        names = list(VALUES) if max_rows > 600 else ["tenant", "type", "decision", "session"]
        group_by = rng.sample(names, rng.randrange(3))
        bucket = rng.choice([None, *(timedelta(seconds=s) for s in (7, 10, 90, 300, 7200))])
        groups = store.aggregate(scope, where, group_by=group_by, bucket=bucket)
        answer = {(group.bucket, group.key): group.totals for group in groups}
        assert answer == expected(events, scope, where, group_by, bucket)


def test_a_full_bucket_gathers_further_values_and_spares_other_tenants(store, monkeypatch):
    monkeypatch.setattr(cuts, "MAX_ROWS", 2)
    for tenant, host in ["xa", "xb", "xc", "xd", "xa", "ye"]:
        store.write([stored_event(time=NOON, tenant=tenant, destination=host, decision="deny")])
    settle(store)
    # Only a rollup answers with OVERFLOW, so this also shows that `decision` did not bypass it.
    denials = Filter(equals={"decision": ["deny"]})
    groups = store.aggregate(EVERYTHING, denials, group_by=["destination"])
    assert {g.key[0]: g.totals.events for g in groups} == {"a": 2, "b": 1, "e": 1, OVERFLOW: 2}


def test_concurrent_writers_count_each_event_once(store):
    now = datetime.now(UTC)
    events = [
        stored_event(time=now - timedelta(hours=n % 90), tool=f"t{n % 7}") for n in range(300)
    ]

    def write(seed):
        shuffled = random.Random(seed).sample(events, len(events))
        return sum(sum(store.write(shuffled[start : start + 60])) for start in range(0, 300, 60))

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(write, range(4))) == 300
    assert total(store).events == len(found(store)) == 300
    pending = [event.id for batch in store.pending_batches(99) for event in batch.events]
    assert sorted(pending) == sorted(event.id for event in events)
    settle(store)
    assert total(store).events == 300


def test_a_day_that_moves_near_and_far_again_counts_an_event_once(store):
    event = stored_event(time=NOON)
    for resent, days in enumerate((-10, 0, 200)):
        with time_machine.travel(NOON + timedelta(days=days)):
            events = [replace(event, id=str(n)) for n in range(resent + 1)]
            assert store.write(events) == [False] * resent + [True]
    assert len(found(store)) == total(store).events == 3


def test_migrations_may_race(store_url):
    def migrate_and_write(url):
        with closing(open_store(url)) as store:
            store.migrate()
            return store.write([stored_event()])

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(migrate_and_write, [store_url] * 4)) == [[True]] * 4


def test_what_was_not_kept_is_summed_by_cause_and_rejections_also_by_hour(store):
    first, later = (datetime(2026, 3, 2, hour, 30, tzinfo=UTC) for hour in (10, 11))
    store.add_tallies(
        [
            Tally(time, "shipper:logs", "acme", "squid", outcome, "A cause.", 2)
            for time in (first, later)
            for outcome in ("skipped", "rejected")
        ]
    )
    sums = {(t.outcome, t.count, t.time) for t in store.tallies(Scope.of(["acme"]))}
    assert sums == {("skipped", 4, later), ("rejected", 4, later)}
    assert store.tallies(Scope.of(["globex"])) == []
    assert [(r.hour.hour, r.records) for r in store.rejected(first, later)] == [(10, 2), (11, 2)]


@pytest.mark.parametrize("origin", [NOON, EPOCH])
def test_a_session_is_found_on_both_sides_of_an_hour(store, origin):
    tick, hour = timedelta(microseconds=1), timedelta(hours=1)
    times = [origin - hour - tick, origin - tick, origin, origin + hour - tick, origin + hour]
    store.write([stored_event(time=time, session=s) for time in times for s in ("s-1", "s-2", "")])
    for sessions in (["s-1"], [""], ["s-1", "s-2"]):
        for start, end in ((times[1], times[4]), (times[2], times[4] + tick)):
            where = Filter(start, end, {"session": sessions})
            assert len(store.page(EVERYTHING, where, limit=99).events) == 3 * len(sessions)
            assert store.aggregate(EVERYTHING, where)[0].totals.events == 3 * len(sessions)
