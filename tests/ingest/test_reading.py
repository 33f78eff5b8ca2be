"""Downloads, totals, destinations and sequences over the API."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from asgiref.sync import async_to_sync

from ingest.store.interface import StoreUnavailable
from tests.support.events import stored_event
from trust.audit.models import AuditEntry

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
DAY = "from=2026-03-02&to=2026-03-03"


def chunks(reply, seen=lambda: None):
    async def read():
        return [(chunk, seen()) async for chunk in reply.streaming_content]

    return async_to_sync(read)()


def body(reply):
    return b"".join(chunk for chunk, _ in chunks(reply))


@pytest.fixture
def reads(store, monkeypatch):
    """The size of each page that the store has been asked for."""
    sizes, page = [], store.page

    def counted(*arguments, **options):
        sizes.append(options["limit"])
        return page(*arguments, **options)

    monkeypatch.setattr(store, "page", counted)
    return sizes


def test_a_download_reads_one_page_ahead_and_misses_nothing(api, store, reads):
    store.write([stored_event(id=f"{n:04}", time=NOON) for n in range(1250)])
    sent = chunks(api("viewer").get("/api/v1/events/ndjson"), lambda: sum(reads))
    assert [read for _, read in sent] == [500, 1000, 1500]
    ids = [json.loads(line)["id"] for chunk, _ in sent for line in chunk.splitlines()]
    assert ids == [f"{n:04}" for n in reversed(range(1250))]


def test_a_download_that_fails_halfway_does_not_end_cleanly(api, store, monkeypatch):
    def fail(*arguments, **options):
        raise StoreUnavailable("The store is away.")

    store.write([stored_event() for _ in range(501)])
    reply = api("viewer").get("/api/v1/events/csv")
    monkeypatch.setattr(store, "page", fail)
    with pytest.raises(StoreUnavailable):
        body(reply)


def test_in_csv_text_stays_text(api, store):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\uff1d1"]
    plain = ['a,"b"\r\nc;d', "Ärger"]
    store.write(
        [stored_event(excerpt=text, attributes={"k": 1}, seq=3) for text in formulas + plain]
    )
    data = body(api("viewer").get("/api/v1/events/csv", headers={"Accept": "text/csv"}))
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert {row["excerpt"] for row in rows} == {*plain, *(f"'{text}" for text in formulas)}
    assert {(row["attributes"], row["seq"], row["bytes_out"]) for row in rows} == {
        ('{"k":1}', "3", "")
    }


def test_a_download_keeps_to_the_tenants_and_is_audited_without_secrets(api, store):
    store.write([stored_event(tenant=tenant) for tenant in ("acme", "other")])
    client = api("viewer", tenants=["acme"])
    assert json.loads(body(client.get("/api/v1/events/ndjson")))["tenant"] == "acme"
    secret = "Zq8" + "vLm2Xw9Rt4"
    assert body(client.get("/api/v1/events/ndjson", {"q": f"password={secret}"})) == b""
    entry = AuditEntry.objects.filter(action="events.downloaded").latest("pk")
    assert (entry.actor, entry.tenant) == ("viewer", "acme")
    assert "password=" in entry.details["filter"]
    assert secret not in entry.details["filter"]


def test_events_can_be_listed_oldest_first(api, store):
    store.write([stored_event(id=str(n), time=NOON + timedelta(seconds=n)) for n in range(3)])
    client = api("viewer")
    first = client.get("/api/v1/events?order=oldest&limit=2").json()
    results = first["results"] + client.get(first["next"]).json()["results"]
    assert [event["id"] for event in results] == ["0", "1", "2"]


def test_the_figures_of_the_pages_are_in_the_api(api, store):
    call = {"session": "s", "destination": "a.example.org", "bytes_out": 7}
    store.write(
        [
            stored_event(time=NOON, tool="read", **call),
            stored_event(time=NOON + timedelta(hours=1), tool="send", decision="deny", **call),
        ]
    )
    client = api("viewer")
    totals = client.get(f"/api/v1/events/totals?{DAY}&group_by=tool&bucket=3600").json()["results"]
    assert [(each["group"], each["bucket"], each["deny_rate"]) for each in totals] == [
        ({"tool": "read"}, "2026-03-02T12:00:00Z", None),
        ({"tool": "send"}, "2026-03-02T13:00:00Z", 1),
    ]
    [domain] = client.get(f"/api/v1/events/destinations?{DAY}").json()["results"]
    assert (domain["name"], domain["events"], domain["bytes_out"]) == ("example.org", 2, 7)
    [step] = client.get(f"/api/v1/events/sequences?{DAY}").json()["transitions"]
    assert (step["first"], step["then"], step["session"]) == ("read", "send", "s")


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("events?order=up", "newest or oldest"),
        ("events/csv?tol=shell", "Unknown parameter"),
        ("events/totals", "both `from` and `to`"),
        (f"events/totals?{DAY}&bucket=1", "longer `bucket`"),
        (f"events/totals?{DAY}&bucket=0", "whole number"),
        (f"events/totals?{DAY}&group_by=nothing", "grouped only by"),
    ],
)
def test_a_bad_question_names_its_fault(api, store, address, cause):
    reply = api("viewer").get(f"/api/v1/{address}")
    assert (reply.status_code, cause in reply.text) == (400, True)
