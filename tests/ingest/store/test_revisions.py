"""What every engine must do to find redacted events, and to replace them."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from ingest.store import cuts
from ingest.store.interface import OVERFLOW, Filter, Revision, StoreUnavailable
from sandwatch.events import Redaction
from tests.support.events import settle, stored_event
from trust.scope import EVERYTHING

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
BY_RUNNER = Redaction(kind="token", fingerprint="a" * 16)
BY_SERVER = Redaction(kind="token", fingerprint="b" * 16, by="server")


def ids(store, **where):
    return {event.id for event in store.page(EVERYTHING, Filter(**where), limit=999).events}


def write_and_fold(store, events):
    store.write(events)
    settle(store)


def test_events_are_found_by_outcome_and_fingerprint(store):
    forged = Redaction(kind="token", locator=f'"fingerprint":"{"b" * 16}"')
    store.write(
        [
            stored_event(id="", excerpt=f"[redacted:token:{'b' * 16}]"),
            stored_event(id="runner", redactions=[forged]),
            stored_event(id="missed", redactions=[BY_RUNNER, BY_SERVER]),
            stored_event(id="server", redactions=[BY_SERVER], source="opa"),
            stored_event(id="failed", redactions=[BY_RUNNER, Redaction(kind="redaction_failed")]),
        ]
    )
    for outcome in ("", "runner", "missed", "server", "failed"):
        assert ids(store, equals={"redaction": [outcome]}) == {outcome}
    assert ids(store, equals={"fingerprint": ["b" * 16]}) == {"missed", "server"}
    assert ids(store, excludes={"fingerprint": ["a" * 16, "b" * 16]}) == {"", "runner"}
    assert ids(store, equals={"fingerprint": [""]}) == {"", "runner"}
    assert ids(store, equals={"fingerprint": ["%", "b"]}) == set()


def test_outcomes_over_time_come_from_rollups(store):
    write_and_fold(store, [stored_event(time=NOON, redactions=[BY_SERVER])])
    store.expire_events(list(store.scan(EVERYTHING, Filter())))
    where = Filter(NOON, NOON + timedelta(days=1), equals={"redaction": ["missed", "failed"]})
    [group] = store.aggregate(EVERYTHING, where, group_by=["redaction"], bucket=timedelta(hours=1))
    assert (group.key, group.totals.events) == (("missed",), 1)


@pytest.mark.parametrize("max_rows", [3, 500])
def test_rollups_follow_revised_events(store, monkeypatch, max_rows):
    monkeypatch.setattr(cuts, "MAX_ROWS", max_rows)
    rng = random.Random(1)
    events = [
        stored_event(
            time=NOON + timedelta(seconds=rng.randrange(200)),
            tool=rng.choice(["old", "kept"]) + str(rng.randrange(4)),
            bytes_out=rng.randrange(2**40),
        )
        for _ in range(120)
    ]
    write_and_fold(store, events)
    old = [event for event in events if event.tool.startswith("old")]
    for start in range(0, len(old), 7):
        some = old[start : start + 7]
        changes = {"tool": "new", "redactions": [BY_SERVER]}
        assert all(store.revise([Revision(e, replace(e, **changes), []) for e in some]))
    for width in (timedelta(minutes=1), timedelta(hours=1)):
        groups = store.aggregate(EVERYTHING, Filter(), group_by=["tool"], bucket=width)
        assert sum(group.totals.events for group in groups) == len(events)
        assert sum(g.totals.bytes_out for g in groups) == sum(e.bytes_out for e in events)
        counts = Counter()
        for group in groups:
            counts[group.key[0]] += group.totals.events
        assert not any(tool.startswith("old") for tool in counts)
        if OVERFLOW not in counts:
            assert counts == Counter("new" if e in old else e.tool for e in events)
    assert (OVERFLOW in counts) == (max_rows == 3)


def test_a_revision_waits_for_folding_and_yields_to_a_rival(store):
    store.write([event := stored_event()])
    revision = Revision(event, replace(event, excerpt="new"), [BY_SERVER])
    with pytest.raises(StoreUnavailable):
        store.revise([revision])
    write_and_fold(store, [])
    assert store.revise([revision]) + store.revise([revision]) == [True, False]
    [step] = store.pending_findings(9)
    assert [found.redactions for found in step.events] == [[BY_SERVER]]
    assert store.pending_batches(9) == []
    store.finish_findings([step.id])
    assert store.pending_findings(9) == []


def test_an_event_may_change_its_id_and_is_then_known_by_the_new_one(store):
    first, second = (stored_event(id=name, time=NOON) for name in ("secret-1", "secret-2"))
    write_and_fold(store, [first, second])
    cleaned = replace(first, id="redacted", tenant="acme")
    assert store.revise([Revision(first, cleaned, []), Revision(second, cleaned, [])]) == [True] * 2
    assert store.write([cleaned]) == [False]
    assert ids(store) == {"redacted"}
    [group] = store.aggregate(EVERYTHING, Filter(), group_by=["tenant"])
    assert (group.key, group.totals.events) == (("acme",), 1)
    store.expire_events(list(store.scan(EVERYTHING, Filter())))
    assert ids(store) == set()
    assert store.write([cleaned]) == [True]
