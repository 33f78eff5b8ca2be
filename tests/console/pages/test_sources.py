"""Senders, mappings, uploads and shipping, through the real server."""

import json
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from console.pages.sources.setups import SETUPS
from ingest.folding import fold_pending
from ingest.mappings.actions import save_mapping
from ingest.senders import fold_senders
from ingest.store.interface import Filter
from tests.console.pages.test_browser import MARKUP, faults
from tests.support.emitters import FALCO, LINES, RECORDS, SQUID, TIME
from tests.support.waiting import wait_for
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.scope import EVERYTHING
from trust.tokens.actions import create_token

SECRET = "ghp_" + "aB3dE6gH9" * 4
MAPPING = "fields: {time: at, tool: said}"


@pytest.fixture(autouse=True)
def one_process(transactional_db, settings):
    settings.INGEST_PROCESSES = 1


def token(kind="shipper", name="logs", **limits):
    return create_token(SYSTEM, kind, name, **limits)[1]


def stored(store):
    return store.page(EVERYTHING, Filter(), limit=100).events


def test_each_source_takes_records_and_tells_what_it_did_not_keep(served, api, store, caplog):
    caplog.set_level(logging.INFO)
    secret = token(tenants=["acme"])

    def post(name, body, key=secret):
        return requests.post(f"{served}/api/v1/sources/{name}", body, params={"token": key})

    assert [post(name, line).json()["accepted"] for name, line in LINES.items()] == [1] * len(LINES)
    assert post("auto", SQUID).json() == {
        "accepted": 0,
        "duplicates": 1,
        "rejected": [],
        "source": "squid",
    }
    for _ in range(2):
        post("squid", f"{SQUID.replace('/403', '/407')}\n{SECRET}")
    assert [post(name, "PK\x03\x04").status_code for name in ("falco", "no%00ne")] == [400, 404]
    refused = [post("falco", json.dumps(FALCO), key) for key in (token("runner"), "sws_unknown")]
    assert [answer.status_code for answer in refused] == [403, 401]
    fold_pending([fold_senders])

    [sender] = api("viewer", tenants=["acme"]).get("/api/v1/senders").json()["results"]
    counts = [sender[name] for name in ("accepted", "skipped", "rejected", "refused")]
    assert (counts, len(sender["causes"])) == ([len(LINES), 2, 2, 2], 4)
    assert api("viewer", "other", ["globex"]).get("/api/v1/senders").json()["results"] == []
    assert (SECRET in str(sender), secret in caplog.text) == (False, False)


def test_a_mapping_is_saved_over_the_api_and_applies_at_once(served, api, store):
    admin, path = api("admin"), "/api/v1/mappings/agents"
    headers = {"Authorization": f"Bearer {token()}"}

    def export():
        address = f"{served}/api/v1/sources/agents/v1/traces"
        return requests.post(address, json=RECORDS["otlp"], headers=headers).status_code

    for tenant in ("acme", "globex"):
        text = f"source: otlp\nfields: {{tenant: {{value: {tenant}}}}}"
        assert admin.put(path, {"text": text}, format="json").json()["source"] == "otlp"
        assert export() == 200
    assert {(e.source, e.tenant) for e in stored(store)} == {
        ("agents", "acme"),
        ("agents", "globex"),
    }

    trial = {"text": MAPPING, "samples": json.dumps({"at": TIME, "said": SECRET}) + "\n{}"}
    shown = admin.post("/api/v1/mappings/preview", trial, format="json").json()
    assert (len(shown["events"]), shown["rejected"][0]["line"]) == (1, 2)
    assert SECRET not in str(shown)
    assert api("responder").put(path, {"text": MAPPING}, format="json").status_code == 403
    assert api("admin", "limited", ["acme"]).get(path).status_code == 404
    assert admin.put("/api/v1/mappings/squid", {"text": MAPPING}, format="json").status_code == 409
    assert (admin.delete(path).status_code, export()) == (204, 404)


def test_an_upload_needs_an_admin_and_touches_no_temporary_file(
    served, signed_in, store, monkeypatch
):
    def post(role, has_token=True):
        client = signed_in(role, f"{role}-{has_token}")
        cookies = {name: cookie.value for name, cookie in client.cookies.items()}
        headers = {"X-CSRFToken": "t" * 32} if has_token else {}
        body = json.dumps(RECORDS["native"] | {"excerpt": SECRET}) + "\n" * 3_000_000
        cookies["csrftoken"] = "t" * 32
        return requests.post(f"{served}/api/v1/uploads", body, cookies=cookies, headers=headers)

    monkeypatch.setattr(tempfile, "tempdir", "/nonexistent")
    assert requests.post(f"{served}/api/v1/uploads", SQUID).status_code == 401
    assert [post("admin", False).status_code, post("responder").status_code] == [403, 403]
    assert post("admin").json()["accepted"] == 1
    assert SECRET not in str(stored(store))
    assert AuditEntry.objects.filter(action="events.imported").count() == 1


def test_ship_follows_a_log_through_rotation_a_kill_and_lost_state(served, store, tmp_path):
    log, state = tmp_path / "access.log", tmp_path / "state"
    command = [Path(sys.executable).with_name("sandwatch"), "ship", log, "--state", state]
    environment = os.environ | {"SANDWATCH_URL": served, "SANDWATCH_TOKEN": token()}

    def append(line):
        with log.open("a") as file:
            print(line, file=file)

    def once(**changes):
        return subprocess.run(
            [*command, "--once"], env=environment | changes, capture_output=True, text=True
        )

    append(SQUID)
    with subprocess.Popen(command, env=environment) as process:
        try:
            wait_for(lambda: len(stored(store)) == 1)
            append(SQUID)
            wait_for(lambda: len(stored(store)) == 2)
        finally:
            process.kill()
    append(SQUID)
    log.rename(tmp_path / "access.log.1")
    append(SQUID.replace("04.120", "05.120"))
    assert "not known here" in once(SANDWATCH_TOKEN="sws_unknown").stderr
    assert (once().stdout.startswith("2 accepted"), len(stored(store))) == (True, 4)
    state.unlink()
    assert once().stdout.startswith("0 accepted, 1 duplicate")


def test_every_emitter_has_a_snippet_with_the_consoles_address(signed_in, settings):
    settings.PUBLIC_URL = "https://watch.example.org"
    viewer = signed_in("viewer")
    for name in SETUPS:
        assert "https://watch.example.org" in viewer.get(f"/sources/setup/{name}").text
    assert set(LINES) <= set(SETUPS)
    assert [viewer.get(f"/sources/{p}").status_code for p in ("upload", "mappings/new")] == [
        403
    ] * 2


def test_pages_upload_preview_and_save_and_keep_markup_as_text(browser, store):
    def hostile_faults():
        found = browser.evaluate("axe.run()")["violations"]
        is_wide = browser.evaluate("document.documentElement.scrollWidth > innerWidth")
        return found, is_wide, browser.locator("#planted").count()

    assert faults(browser, "/sources") + faults(browser, "/sources/setup/squid") == []
    browser.set_viewport_size({"width": 390, "height": 720})
    browser.emulate_media(color_scheme="dark")

    assert faults(browser, "/sources/upload") == []
    table = f"time;type\n03/04/2026 11:00;other\n{MARKUP};other\n".encode()
    browser.set_input_files("#files", {"name": MARKUP, "mimeType": "text/csv", "buffer": table})
    browser.get_by_label("03/04/2026 is").select_option("day-first")
    browser.get_by_label("Times with no zone").select_option("Europe/Paris")
    browser.get_by_role("button", name="Upload").click()
    expect(browser.locator("#outcomes")).to_contain_text("Line 3: The row has a quote")
    assert [f"{event.time:%b %d %H}" for event in stored(store)] == ["Apr 03 09"]
    assert hostile_faults() == ([], False, 0)

    browser.get_by_role("link", name="See the events").click()
    expect(browser.locator(".event")).to_have_count(1)

    assert faults(browser, "/sources/mappings/new") == []
    browser.get_by_label("Mapping, in YAML").fill(MAPPING)
    browser.get_by_label("Sample records").fill(json.dumps({"at": TIME, "said": MARKUP}) + "\n{}")
    browser.get_by_role("button", name="Preview").click()
    expect(browser.locator("#outcome")).to_contain_text(MARKUP)
    assert hostile_faults() == ([], False, 0)
    browser.get_by_role("button", name="Save").click()
    expect(browser.get_by_role("alert")).to_contain_text("name has at most")
    browser.get_by_label("Name", exact=True).fill("gateway")
    browser.get_by_role("button", name="Save").click()
    browser.wait_for_url("**/sources/mappings/gateway")

    save_mapping(SYSTEM, "noted", f"# </textarea>{MARKUP}\n{MAPPING}")
    fold_pending([fold_senders])
    for path in ("/sources/mappings/noted", "/audit", "/sources"):
        assert faults(browser, path) == []
        assert browser.locator("#planted").count() == 0
    expect(browser.locator(".sender")).to_contain_text("1 rejected")
    assert browser.errors == []
