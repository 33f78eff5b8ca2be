from types import SimpleNamespace

import pytest
import requests
from prometheus_client import REGISTRY

from ingest import intake, rates
from tests.support.control import HandRunner, console, runner_token  # noqa: F401
from tests.support.install import bearer
from trust.errors import Busy

EVENT = {"time": "2026-03-02T10:00:00Z", "type": "tool_call"}


@pytest.fixture
def clock(monkeypatch, settings):
    settings.INGEST_PROCESSES, settings.SENDER_RECORDS_PER_SECOND = 1, 10
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(rates, "monotonic", lambda: clock.now)
    monkeypatch.setattr(intake, "_rates", rates.Rates())
    return clock


def send(console, token, count):  # noqa: F811
    events = [EVENT | {"id": f"{count}-{number}"} for number in range(count)]
    return requests.post(f"{console.url}/api/v1/events", json=events, headers=bearer(token))


def limited():
    return REGISTRY.get_sample_value("sandwatch_ingest_rate_limited_total")


def test_a_sender_over_its_rate_waits_as_long_as_it_is_told(clock, console, caplog):  # noqa: F811
    loud, quiet, before = runner_token("loud"), runner_token("quiet"), limited()
    assert send(console, loud, 175).json()["accepted"] == 175
    refusals = [send(console, loud, 1) for _ in range(2)]
    assert {(each.status_code, each.headers["Retry-After"]) for each in refusals} == {(429, "8")}
    assert "limit of 10 records a second" in refusals[0].json()["error"]
    assert (limited() - before, caplog.text.count("runner:loud in fleet default")) == (2, 1)
    assert send(console, runner_token("loud"), 1).status_code == 429, "a new token is no way out"
    assert send(console, quiet, 1).ok
    clock.now += 7
    assert send(console, loud, 1).status_code == 429
    clock.now += 1
    assert send(console, loud, 1).json()["accepted"] == 1


def test_a_limited_runner_still_confirms_a_toggle(clock, console, api):  # noqa: F811
    runner, responder = HandRunner(console), api("responder")
    send(console, runner.token, 1000)
    assert send(console, runner.token, 1).status_code == 429
    terms = {"kind": "disable_tool", "target": "shell", "reason": "Abuse"}
    toggle = responder.post("/api/v1/toggles", terms, format="json").json()
    assert runner.fetch().confirm().status_code == 204
    assert responder.get(f"/api/v1/toggles/{toggle['id']}").json()["confirmed"] == 1


def test_requests_without_records_are_not_free_and_idle_senders_are_forgotten(clock):
    limits, sender = rates.Rates(), SimpleNamespace(fleet="default", label="shipper:logs")
    for _ in range(10 * rates.BURST_SECONDS):
        limits.admit(sender)
    with pytest.raises(Busy):
        [limits.admit(sender) for _ in range(2)]
    clock.now += 100
    limits.admit(SimpleNamespace(fleet="default", label="shipper:other"))
    assert list(limits._accounts) == [("default", "shipper:other")]
