"""A real install with its control data on PostgreSQL and its events on the cluster."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import pytest
import requests

from tests.support.accounting import check_audit, check_counted_once
from tests.support.install import Install, bearer, sign_in_link
from tests.support.opensearch import empty_opensearch_store
from tests.support.receiver import receiving
from tests.support.routes import stated_rules
from tests.support.services import running_postgres
from tests.support.traffic import Traffic
from tests.support.waiting import wait_for

BADGE = f"badge-{Random(1).getrandbits(96):024x}"
PLUGIN = """
import re
from detect_secrets.plugins.base import RegexBasedDetector

class Badge(RegexBasedDetector):
    secret_type = "Badge"
    denylist = [re.compile(r"badge-[0-9a-f]{24}")]
"""
# Through the product's own actions: alerts, toggles, grants, a review, a pack and so on.
ONE_OF_EVERYTHING = """
import json, os, sys, django
os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
django.setup()
from tests.support import leaks, tenants
values = tenants.add_shared_parts(sys.argv[1]) | tenants.add_tenant("acme")
print(json.dumps(values | {"shared_fingerprint": leaks.fingerprint("shared")}, default=str))
"""
EXPIRE_IN_100_DAYS = """
import sys, time, time_machine
from sandwatch.cli import main
time_machine.travel(time.time() + 100 * 86_400).start()
sys.argv[1:] = ["retention", "expire"]
main()
"""


@pytest.fixture(scope="module")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def hook():
    with receiving() as hook:
        yield hook


@pytest.fixture
def install(tmp_path, postgres):
    install = Install(tmp_path, postgres.database())
    yield install
    install.stop()
    if install.log.exists():
        print(install.log.read_text())


def run_python(install, code, *arguments):
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, env=install.env, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_page_detection_evidence_rescan_and_expiry_work(store_url, hook, install):
    install.env["SANDWATCH_EVENT_STORE_URL"] = store_url
    link = install.run("user", "create", install.admin, "--role", "admin")
    values = json.loads(run_python(install, ONE_OF_EVERYTHING, hook.url))
    install.up()

    now = datetime.now(UTC).isoformat()
    denial = {"time": now, "type": "tool_call", "decision": "deny", "tenant": "globex"}
    denials = [denial | {"id": f"d-{n}", "tool": "shell", "excerpt": BADGE} for n in range(200)]
    earlier = (datetime.now(UTC) - timedelta(days=3)).isoformat()
    routine = [{"time": earlier, "type": "tool_call", "tenant": "initech"}] * 7
    for runner, events in (("r-1", denials), ("r-2", routine)):
        sender = bearer(install.token("runner", runner))
        reply = requests.post(f"{install.url}/api/v1/events", json=events, headers=sender)
        assert reply.json()["accepted"] == len(events)

    wait_for(lambda: "globex" in json.dumps(install.all("alerts", signal="deny_rate")), 90)
    check_counted_once(install, "globex", [event["id"] for event in denials])

    browser = requests.Session()
    path = sign_in_link(link).partition("/sign-in/")[2]
    browser.get(f"{install.url}/sign-in/{path}", headers={"Sec-Fetch-Site": "none"})
    readers = ("viewers", "auditors", "responders", "admins")
    pages = [r.filled(values)[0] for r in stated_rules() if r.method == "GET" and r.who in readers]
    answers = {page: browser.get(install.url + page, allow_redirects=False) for page in pages}
    assert {page: a.status_code for page, a in answers.items() if a.status_code != 200} == {}
    assert "acme-tool" in answers["/tools"].text
    assert "acme.example" in answers["/egress"].text
    assert "acme_reason" in answers[f"/reviews/{values['review']}"].text
    (install.folder / "pack.zip").write_bytes(answers[f"/packs/{values['pack']}/download"].content)
    assert "match their seals" in install.run("verify", "pack.zip")
    install.stop()
    assert "Traceback" not in install.log.read_text()

    (install.folder / "badge.py").write_text(PLUGIN)
    install.env["SANDWATCH_REDACTION_PLUGINS"] = str(install.folder / "badge.py")
    assert "200 changed, 200 new findings" in install.run("rescan")
    assert "267 events match their seals; 0 await" in install.run("audit", "verify")
    # A legal hold keeps acme's, and the open alert globex's.
    assert "events 7 " in " ".join(run_python(install, EXPIRE_IN_100_DAYS).split())
    assert "260 events match their seals; 0 await" in install.run("audit", "verify")


def test_killing_a_data_node_during_ingest_loses_nothing_and_counts_nothing_twice(install, nodes):
    survivor, victim = nodes

    def primaries():
        shards = survivor.call("GET", f"/_cat/shards/{prefix}-events-*?format=json")
        is_green = all(shard["state"] == "STARTED" for shard in shards)
        return is_green and {shard["node"] for shard in shards if shard["prirep"] == "p"}

    def is_rolled_up():
        return not survivor.call("GET", f"/{prefix}-journal/_count?q=-state:void")["count"]

    with empty_opensearch_store(survivor.url) as url:
        prefix = urlsplit(url).path.removeprefix("/")
        url = f"opensearch+http://{survivor.address},{victim.address}/{prefix}?shards=2"
        install.env["SANDWATCH_EVENT_STORE_URL"] = url
        install.up()
        with Traffic(install, "killed") as traffic:
            traffic.wait_for_acknowledgements()
            assert wait_for(primaries, 60) == {survivor.name, victim.name}
            traffic.strike(victim.kill)
            traffic.wait_for_acknowledgements(12)
        assert survivor.sees(1)
        traffic.check()
        # Until the journal is empty, the totals that were checked may have come from events.
        wait_for(is_rolled_up, 120)
        traffic.check()
        check_audit(install)
        install.stop()
