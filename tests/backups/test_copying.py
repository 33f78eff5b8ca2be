"""From SQLite into the suite's engine, and from that into itself. Any engine may be the suite's."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from ingest.store import cuts, schema
from ingest.store.copying.interface import Table
from ingest.store.copying.opening import open_copier
from ingest.store.interface import Filter, Revision, Tally
from ingest.store.opening import open_store
from sandwatch.events import Redaction
from tests.support.events import settle, stored_event
from trust.scope import EVERYTHING

pytestmark = pytest.mark.database

NOW = datetime.now(UTC).replace(minute=30, second=5)
FOUND = Redaction(kind="github_token", fingerprint="ab" * 8, field="excerpt", by="server")


def tables_of(url):
    with closing(open_copier(url)) as copier, copier.snapshot() as tables:
        return [Table(table.name, table.columns, list(table.rows)) for table in tables]


def load(url, tables):
    with closing(open_copier(url)) as copier:
        copier.clear()
        assert (copier.version(), copier.is_empty()) == (0, True)
        copier.load(schema.VERSION, tables)
        assert (copier.version(), copier.is_empty()) == (schema.VERSION, False)


def all_that_is_seen(url):
    with closing(open_store(url)) as store:

        def totals(*fields, **bucket):
            found = store.aggregate(EVERYTHING, Filter(), group_by=fields, **bucket)
            return {(group.key, group.bucket): group.totals for group in found}

        return {
            "records": list(store.scan(EVERYTHING, Filter())),
            "pending": store.pending_batches(50),
            "findings": [(b.id, b.events[0].redactions) for b in store.pending_findings(50)],
            "tallies": store.tallies(EVERYTHING),
            "by hour": totals("tenant", "reason", bucket=timedelta(hours=1)),
            "by ten seconds": totals("tenant", "decision", bucket=timedelta(seconds=10)),
            "all tools": sum(group.events for group in totals("tool").values()),
        }


def test_a_store_is_copied_whole(store_url, tmp_path, monkeypatch):
    monkeypatch.setattr(cuts, "MAX_ROWS", 3)
    source = f"sqlite:///{tmp_path / 'source.sqlite3'}"
    with closing(open_store(source)) as store:
        store.migrate()
        for age in (timedelta(), timedelta(days=300)):
            usual = {"time": NOW - age, "decision": "deny", "reason": "no", "bytes_out": 2**40 + 1}
            store.write([stored_event(tool=f"t{n % 6}", tenant="acme", **usual) for n in range(12)])
        odd = stored_event(time=NOW, excerpt="é" * 9000, attributes={"a": [0]}, seq=0)
        store.write([odd])
        settle(store)
        after = replace(odd, excerpt="ü" * 9000, redactions=[FOUND])
        assert store.revise([Revision(odd, after, [FOUND])]) == [True]
        store.expire_events(list(store.scan(EVERYTHING, Filter(equals={"tenant": ["acme"]})))[:16])
        store.write([stored_event(time=NOW, tenant="acme", tool="t1")])
        store.add_tallies([Tally(NOW, "shipper:logs", "", "native", "rejected", "no time", 4)])
    expected = all_that_is_seen(source)
    assert (len(expected["records"]), expected["all tools"]) == (10, 26)

    load(store_url, tables_of(source))
    assert all_that_is_seen(store_url) == expected
    load(store_url, tables_of(store_url))
    assert all_that_is_seen(store_url) == expected

    with closing(open_store(store_url)) as store:
        assert store.write([after, stored_event(id="new")]) == [False, True]
        assert [len(batch.events) for batch in store.pending_batches(50)] == [1, 1]
