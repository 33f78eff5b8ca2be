import time

import pytest
import requests
from django.test import Client

from fleet.opa.actions import hold_opa, release_opa
from fleet.runners.queries import list_runners
from fleet.states.models import Fleet
from fleet.toggles.queries import rollout
from tests.support.control import disable, runner_token, wait_until_confirmed
from tests.support.waiting import wait_for
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry


@pytest.fixture
def http(console):
    with requests.Session() as session:
        session.headers["Authorization"] = f"Bearer {runner_token('opa-1')}"
        yield session


def report(console, http, revision):
    status = {"labels": {"id": "a"}, "bundles": {"sandwatch": {"active_revision": str(revision)}}}
    assert http.post(f"{console.url}/opa/v1/status", json=status, timeout=30).ok


def test_a_real_opa_keeps_its_bundle_until_it_is_released(
    console, http, start_opa, settings, tmp_path
):
    settings.PUBLIC_URL = console.url
    text = http.get(f"{console.url}/opa/v1/config", timeout=30).text
    (tmp_path / "opa.yaml").write_text(text.replace("timeout_seconds: 20", "timeout_seconds: 1"))
    opa = start_opa("--config-file", "opa.yaml", token=http.headers["Authorization"].split()[1])
    wait_for(lambda: any(each.up_to_date for each in list_runners(SYSTEM)))

    hold_opa(SYSTEM, reason="Restored")
    toggle = disable()
    wait_for(lambda: rollout(SYSTEM, toggle).failed)
    assert "held after a restore" in rollout(SYSTEM, toggle).runners[0].error
    assert opa.ask("sandwatch/allow", tool="shell") is True

    release_opa(SYSTEM, reason="Checked")
    wait_until_confirmed(toggle)
    assert opa.ask(tool="shell")["reason"] == "tool_disabled"


def test_an_opa_without_a_bundle_is_told_why_it_gets_none(console, http):
    hold_opa(SYSTEM, reason="Restored")
    reply = http.get(f"{console.url}/opa/v1/bundle", timeout=30)
    assert (reply.status_code, "held after a restore" in reply.json()["error"]) == (503, True)


def test_the_release_rises_past_a_revision_from_a_clock_that_was_ahead(console, http):
    hold_opa(SYSTEM, reason="Restored")
    ahead = int((time.time() + 3600) * 1000)
    report(console, http, ahead)
    report(console, http, 10**14)
    release_opa(SYSTEM, reason="Checked")
    assert Fleet.objects.get().revision == ahead + 1


def test_the_api_shows_the_hold_and_lets_a_responder_release_it(console, http, api):
    hold_opa(SYSTEM, reason="Restored")
    report(console, http, 5)
    viewer, responder = api("viewer"), api("responder")
    held = viewer.get("/api/v1/opa/hold").json()
    assert (held["held"], [runner["name"] for runner in held["runners"]]) == (True, ["opa-1"])

    def release(client, reason="Checked"):
        return client.post("/api/v1/opa/release", {"reason": reason}, format="json").status_code

    assert release(viewer) == release(api("responder", "limited", ["acme"])) == 403
    assert [release(responder, ""), release(responder), release(responder)] == [400, 204, 409]
    assert viewer.get("/api/v1/opa/hold").json()["held"] is False
    assert AuditEntry.objects.get(action="runner.opa_released").actor == "responder"


def test_the_console_says_that_they_are_held_until_a_person_releases_them(console, http, person):
    client = Client()
    client.force_login(person("responder"))
    hold_opa(SYSTEM, reason="Restored")
    assert b"is held" not in client.get("/fleet").content
    report(console, http, 5)
    pages = ("/", "/fleet", "/toggles", f"/toggles/{disable().pk}")
    assert all(b"1 OPA runner is held" in client.get(path).content for path in pages)
    assert b"opa-1" in client.get("/fleet/opa-hold").content
    assert client.post("/fleet/opa-hold", {"reason": " "}).status_code == 400
    assert client.post("/fleet/opa-hold", {"reason": "Checked"}).status_code == 302
    assert not any(b"is held" in client.get(path).content for path in pages)
