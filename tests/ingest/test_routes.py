import asyncio
import gzip
import json
import os
import signal

import pytest
import requests
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from console.asgi import application
from ingest import intake
from ingest.pool import worker
from tests.support.server import serving
from tests.support.waiting import wait_for
from trust.actors import SYSTEM
from trust.tokens.actions import create_token

pytestmark = pytest.mark.django_db(transaction=True)

EVENT = {"time": "2026-03-02T10:00:00Z", "type": "tool_call"}


@pytest.fixture
def url(store, settings):
    settings.INGEST_PROCESSES = 1
    with serving(application) as url:
        wait_for(lambda: asyncio.run(intake.is_ready()))
        yield url


@pytest.fixture
def http():
    with requests.Session() as session:
        session.headers["Authorization"] = f"Bearer {create_token(SYSTEM, 'runner', 'r-1')[1]}"
        yield session


def test_events_are_redacted_kept_once_and_listed(url, http, api):
    secret = "ghp_" + "aB3dE6gH9" * 4
    lines = [EVENT | {"excerpt": secret}, {"type": secret}, EVENT, EVENT, EVENT | {"runner": "r-2"}]
    body = gzip.compress("\n".join(map(json.dumps, lines)).encode())
    first = http.post(f"{url}/api/v1/events", iter([body[:9], body[9:]]))
    assert (first.json()["accepted"], secret in first.text) == (3, False)
    assert [bad["index"] for bad in first.json()["rejected"]] == [1, 4]
    assert http.post(f"{url}/api/v1/events", body).json()["duplicates"] == 3
    viewer = api("viewer")
    page = viewer.get("/api/v1/events?runner=r-1&limit=2").json()
    events = page["results"] + viewer.get(page["next"]).json()["results"]
    assert (len(events), secret in str(events)) == (3, False)
    assert viewer.get("/api/v1/events?tol=shell").status_code == 400
    assert api("viewer", "limited", ["acme"]).get("/api/v1/events").json()["results"] == []


def test_refusals_have_their_status(url, http, monkeypatch):
    events = f"{url}/api/v1/events"
    assert requests.post(events, json=EVENT).status_code == 401
    assert http.post(events, gzip.compress(bytes(2**25))).status_code == 413
    assert http.post(events, b"{}", headers={"Content-Encoding": "gzip"}).status_code == 400
    assert http.post(f"{url}/api/v1/sources/nothing", json=EVENT).status_code == 404
    with monkeypatch.context() as patch:
        patch.setattr(intake, "MAX_CPU_SECONDS", -1)
        assert http.post(events, json=EVENT).status_code == 413
    monkeypatch.setattr(intake._budget, "sender_bytes", 40_000)
    busy = http.post(events, b" " * 10_000)
    assert (busy.status_code, busy.headers["Retry-After"]) == (429, "1")
    assert http.post(events, json=EVENT).status_code == 200


def test_a_hung_or_dead_process_is_replaced(url, http, monkeypatch):
    [child] = intake._pool.children
    os.kill(child.process.pid, signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(worker, "GROUP_SECONDS", 0.1)
        assert http.post(f"{url}/api/v1/events", json=EVENT).status_code == 503
    [child] = wait_for(lambda: set(intake._pool.children))
    os.kill(child.process.pid, signal.SIGKILL)
    wait_for(lambda: child not in intake._pool.children)
    assert http.post(f"{url}/api/v1/events", json=EVENT).json()["accepted"] == 1


def test_otlp_is_taken_in_both_encodings(url, http, api):
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{url}/v1/traces", headers=dict(http.headers))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    for name in ("execute_tool shell", "chat"):
        provider.get_tracer("agent").start_span(name).end()
    provider.shutdown()
    records = [{"timeUnixNano": "1772446500000000000", "body": {"stringValue": "hello"}}, 7]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    answer = http.post(f"{url}/v1/logs", json=logs).json()
    assert answer["partialSuccess"]["rejectedLogRecords"] == "1"
    assert "resourceSpans" in http.post(f"{url}/v1/traces", json=logs).json()["message"]
    events = api("viewer").get("/api/v1/events").json()["results"]
    assert {event.get("tool") or event["excerpt"] for event in events} == {"shell", "hello"}
