"""Two each of web, worker and beat, with PostgreSQL, Redis, nginx and Prometheus."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
import requests
import yaml

from sandwatch.client import Client
from sandwatch.evidence.verify import verify_pack
from tests.support.deploy_files import DEPLOY, output_of, replaced
from tests.support.install import bearer
from tests.support.leaks import token
from tests.support.production import running_production
from tests.support.programs import find_program
from tests.support.receiver import receiving
from tests.support.services import free_port, running_postgres
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow

POOL = 3


@pytest.fixture
def site(tmp_path, monkeypatch):
    pool = {"SANDWATCH_DATABASE_POOL": str(POOL)}
    try:
        with (
            running_postgres(max_connections=150) as postgres,
            running_production(tmp_path, postgres.database(), tls=True, **pool) as site,
        ):
            secret = site.run("token", "create", "--user", site.admin)
            site.use_token(secret)
            site.postgres, site.headers = postgres, bearer(secret)
            for name in ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"):
                monkeypatch.setenv(name, str(site.certificate))
            yield site
    finally:
        for log in tmp_path.glob("*.log"):
            print(log.name, log.read_text()[-3000:])


def test_the_compose_file_s_processes_are_one_install(site):
    """One test, as the set-up costs more than all the checks."""
    prometheus = start_prometheus(site)
    check_signing_in(site)
    check_the_nodes_count_wrong_passwords_together(site)
    check_a_leak_is_told_once(site)
    check_a_toggle_reaches_a_runner(site)
    check_every_node_serves_a_pack(site)
    check_requests_share_the_pool(site)
    check_dashboard_and_rules(site, prometheus)
    check_doctor_and_django_agree(site)
    check_a_node_with_other_keys_stays_out(site)
    check_losing_web_nodes(site)
    site.stop(*site.nodes)


def on_each_node(site, path, **options):
    headers = site.headers | {"X-Forwarded-Proto": "https"}
    urls = [f"http://127.0.0.1:{port}{path}" for port in site.ports.values()]
    return [requests.get(url, headers=headers, **options) for url in urls]


def send(site, *events, headers):
    now = datetime.now(UTC).isoformat()
    lines = (json.dumps({"time": now, "type": "tool_call"} | each) + "\n" for each in events)
    # From a generator, so in chunks.
    return requests.post(f"{site.url}/api/v1/events", map(str.encode, lines), headers=headers)


def check_signing_in(site):
    site.link, browser = site.run("user", "link", site.admin), requests.Session()
    form = browser.get(site.link)
    assert "max-age" in form.headers["Strict-Transport-Security"]
    fields = {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    browser.post(site.link, fields, headers={"Origin": site.url}).raise_for_status()
    assert all(cookie.secure for cookie in browser.cookies)
    session = {"sandwatch_session": browser.cookies["sandwatch_session"]}
    for port in site.ports.values():
        url, proxied = f"http://127.0.0.1:{port}/alerts", {"X-Forwarded-Proto": "https"}
        reply = requests.get(url, headers=proxied, cookies=session, allow_redirects=False)
        assert reply.status_code == 200
        plain = requests.get(url, allow_redirects=False)
        assert plain.headers["Location"] == f"{site.url}/alerts"


def check_the_nodes_count_wrong_passwords_together(site):
    csrf = "a" * 32
    form = {"name": site.admin, "password": "wrong", "csrfmiddlewaretoken": csrf}

    def guess(url, claimed="192.0.2.1"):
        headers = {"Origin": site.url, "X-Forwarded-Proto": "https", "X-Forwarded-For": claimed}
        reply = requests.post(f"{url}/sign-in", form, headers=headers, cookies={"csrftoken": csrf})
        return reply.status_code

    nodes = [f"http://127.0.0.1:{port}" for port in site.ports.values()]
    with ThreadPoolExecutor(4) as threads:
        statuses = sorted(threads.map(lambda url: guess(url, "127.0.0.1"), nodes * 4))
    assert statuses == [403] * 5 + [429] * 3
    # A node believes the proxy about an address, and the proxy believes nobody.
    assert (guess(site.url), guess(nodes[0])) == (429, 403)


def check_a_leak_is_told_once(site):
    shipper = bearer(site.token("shipper", "collector"))
    with receiving() as receiver:
        site.run("channel", "add", "on-call", "--webhook", receiver.url)
        padding = [{"id": str(number), "excerpt": "word " * 300} for number in range(200)]
        leak = {"excerpt": f"GH_TOKEN={token()} make release", "tenant": "acme"}
        assert send(site, *padding, leak, headers=shipper).json()["accepted"] == 201
        wait_for(lambda: receiver.calls, 90)
        for _ in range(2):
            before = last_detection(site)
            wait_for(lambda before=before: last_detection(site) > before, 90)
        assert [alert["signal"] for alert in site.all("alerts")] == ["secret_leak"]
        assert len(receiver.calls) == 1
    site.shipper = shipper


def last_detection(site):
    page = on_each_node(site, "/metrics")[0].text
    return float(re.search(r"(?m)^sandwatch_last_detection_timestamp_seconds (.*)", page)[1])


def check_a_toggle_reaches_a_runner(site):
    client = Client(site.url, site.token("runner", "r-1"), folder=site.folder / "runner")
    try:
        wait_for(lambda: any(runner["status"] == "live" for runner in site.all("runners")))
        terms = {"kind": "disable_tool", "target": "shell", "reason": "Drill"}
        path = f"toggles/{site.api('POST', 'toggles', json=terms)['id']}"
        wait_for(lambda: [r["state"] for r in site.api("GET", path)["runners"]] == ["confirmed"])
        assert client.check("shell").reason == "tool_disabled"
    finally:
        client.close()


def check_every_node_serves_a_pack(site):
    now = datetime.now(UTC)
    period = {"start": (now - timedelta(hours=1)).isoformat(), "end": now.isoformat()}
    path = f"packs/{site.api('POST', 'packs', json=period | {'events': True})['id']}"
    wait_for(lambda: site.api("GET", path)["status"] == "ready", 90)
    first, second = on_each_node(site, f"/api/v1/{path}/download")
    assert first.content == second.content
    (pack := site.folder / "pack.zip").write_bytes(first.content)
    assert verify_pack(pack).as_exported


def check_requests_share_the_pool(site):
    def sessions():
        with psycopg.connect(site.env["SANDWATCH_DATABASE_URL"]) as connection:
            query = "SELECT sum(sessions) FROM pg_stat_database"
            return connection.execute(query).fetchone()[0]

    before = sessions()
    with ThreadPoolExecutor(12) as threads:
        list(threads.map(lambda _: site.api("GET", "toggles"), range(120)))
    assert sessions() - before < 40


def check_the_pool_replaces_dead_connections(site):
    with psycopg.connect(site.postgres.url) as connection:
        connection.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname LIKE 'sandwatch%'"
        )
    assert site.api("GET", "toggles")["results"]


def start_prometheus(site):
    folder, address = site.folder / "monitoring", f"127.0.0.1:{free_port()}"
    shutil.copytree(DEPLOY / "prometheus", folder)
    (folder / "sandwatch.token").write_text(site.headers["Authorization"].split()[1])
    config = folder / "prometheus.yml"
    targets = json.dumps([f"127.0.0.1:{port}" for port in site.ports.values()])
    here = {"15s": "2s", '["127.0.0.1:8000", "127.0.0.1:8001"]': targets}
    config.write_text(replaced(config.read_text(), here))
    output_of("promtool", "check", "config", config)
    options = [f"--config.file={config}", f"--storage.tsdb.path={folder / 'data'}"]
    site.spawn(
        "prometheus", find_program("prometheus"), *options, f"--web.listen-address={address}"
    )
    return f"http://{address}/api/v1"


def check_dashboard_and_rules(site, prometheus):
    def values(query):
        reply = requests.get(f"{prometheus}/query", {"query": query}).json()
        return [float(each["value"][1]) for each in reply["data"]["result"]]

    for panel in json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            query = target["expr"].replace("$__rate_interval", "5m")
            wait_for(lambda query=query: values(query))
    (group,) = yaml.safe_load((DEPLOY / "prometheus/rules.yml").read_text())["groups"]
    for rule in group["rules"]:
        for name in re.findall(r"sandwatch_\w+", rule["expr"]):
            assert values(name), name
    assert [site.services[role]["deploy"]["replicas"] for role in ("worker", "beat")] == [2, 2]
    wait_for(lambda: values("max by (role) (sandwatch_nodes)") == [2, 2, 2])
    wait_for(lambda: not values("ALERTS"))
    assert requests.get(f"{site.url}/metrics", headers=site.headers).status_code == 404


def check_doctor_and_django_agree(site):
    findings = json.loads(site.run("doctor", "--json"))
    assert {"keys", "database", "event store", "broker", "clock", "processes", "public URL"} <= {
        each["check"] for each in findings if each["result"] == "ok"
    }
    assert any("fsync off" in each["text"] for each in findings)
    command = [sys.executable, DEPLOY.parent / "manage.py", "check", "--deploy"]
    checked = subprocess.run(command, env=site.env, capture_output=True, text=True)
    assert "no issues" in checked.stdout, checked.stderr


def check_a_node_with_other_keys_stays_out(site):
    shutil.copytree(site.keys, other := site.folder / "other-keys")
    (other / "storage.key").write_bytes(bytes(32))
    site.env["SANDWATCH_KEYS_DIR"] = str(other)
    refused = site.attempt("worker")
    assert (refused.returncode, "storage.key" in refused.stderr) == (1, True)


def check_losing_web_nodes(site):
    site.stop("web-1")
    for number in range(4):
        assert send(site, {"id": f"late-{number}"}, headers=site.shipper).json()["accepted"] == 1
    check_the_pool_replaces_dead_connections(site)
    site.stop("web-2")
    reply = send(site, {}, headers=site.shipper)
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "2")
    requests.get(site.link)
    requests.get(f"{site.url}/events?q=private-words", headers={"Referer": site.link})
    # A request is logged after it is answered.
    wait_for(lambda: "GET /events" in (site.proxy / "access.log").read_text())
    logs = "".join(log.read_text() for log in site.proxy.glob("*.log"))
    assert "POST /api/v1/events 200" in logs
    for secret in (site.link.rpartition("/")[2], "private-words", site.shipper["Authorization"]):
        assert secret not in logs
