"""A runner under a real console."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fleet.runners.queries import list_runners
from fleet.toggles.queries import rollout
from ingest.store.interface import Filter
from runbooks.folding import fold_events
from sandwatch.probes import ProbeResult
from tests.support.control import runner_token, toggled, wait_until_confirmed
from tests.support.policy import deployed, saved
from tests.support.waiting import wait_for
from trust.actors import SYSTEM
from trust.scope import EVERYTHING


@pytest.fixture
def enrol(rig, console):
    def connect(on_toggle, on_bundle):
        return console.client(on_toggle=on_toggle, on_bundle=on_bundle, require_state=True)

    return lambda **options: rig(connect=connect, **options)


def cut_by(kind, **terms):
    wait_until_confirmed(toggle := toggled(kind, **terms))
    return rollout(SYSTEM, toggle).runners[0].cut


def test_each_toggle_kills_the_calls_that_it_covers_and_no_others(enrol, site, store):
    deployed(saved("shell", "python", egress=["files.test:*"]))
    runner = enrol()
    with ThreadPoolExecutor(4) as pool:
        download = pool.submit(runner.shell, f"curl -sN http://files.test:{site.port}/endless")
        sleeper = pool.submit(runner.shell, "sleep 25", session="s-2")
        snippets = [pool.submit(runner.python, "import time; time.sleep(25)") for _ in range(2)]
        wait_for(lambda: site.streaming.is_set() and runner.runner.running_calls == 4)

        assert not cut_by("block_destination", target="other.test")
        assert not cut_by("stop_everything", tenant="globex")
        assert cut_by("block_destination", target="files.test") == "1 running call and 1 connection"
        assert site.hung_up.wait(10)
        assert cut_by("disable_tool", target="python") == "2 running calls"
        assert cut_by("invalidate_sessions", session="s-2") == "1 running call"
    assert [call.result().reason for call in (download, *snippets, sleeper)] == [
        "destination_blocked",
        "tool_disabled",
        "tool_disabled",
        "session_invalidated",
    ]
    assert runner.runner.authority.flush(120)
    fold_events()
    [connection] = store.page(EVERYTHING, Filter(equals={"type": ["egress"]}), limit=9).events
    assert (connection.reason, connection.policy) == ("destination_blocked", "default@1")
    assert not list_runners(SYSTEM)[0].not_enforcing


def test_a_toggle_kills_a_call_that_names_its_host_in_any_argument(enrol):
    deployed(saved("copy", egress=["files.test", "other.test"]))
    urls = {"source": "https://files.test/", "target": "https://other.test/"}
    parameters = {name: {"type": "url"} for name in urls}
    tool = {"command": ["/bin/sleep", "20"], "parameters": parameters, "network": True}
    runner = enrol(settings={"tools": {"copy": tool}})
    with ThreadPoolExecutor() as pool:
        pool.submit(runner.call, "copy", urls)
        wait_for(lambda: runner.runner.running_calls)
        assert cut_by("block_destination", target="files.test") == "1 running call"


def test_a_runner_that_serves_only_some_tenants_still_reports_its_probes(console, store):
    client = console.client(token=runner_token(tenants=["acme", "globex"]))
    for tenant in ("", "initech"):
        client.emit("probe", tenant=tenant, **ProbeResult(name="a", result="fail").as_fields())
    assert client.flush(120)
    assert [event.tenant for event in store.page(EVERYTHING, Filter(), limit=9).events] == [""]


def test_a_throttle_ends_an_upload_that_passes_it(enrol, site):
    deployed(saved("shell", egress=["files.test:*"]))
    toggled("throttle_bytes", limit=100_000)
    upload = f"yes | head -c 900000 | curl -sf --data-binary @- http://files.test:{site.port}/"
    assert enrol().shell(upload).exit_code
    assert 0 < len(wait_for(lambda: site.requests)[0].body) <= 100_000


@pytest.mark.parametrize("has_bundle", [True, False])
def test_observe_mode_lets_a_tool_run_but_never_loosens_its_sandbox(enrol, site, has_bundle):
    if has_bundle:
        deployed(saved("search"), mode="observe")
    runner, url = enrol(), f"http://files.test:{site.port}/"
    assert runner.shell(f"curl -s -o /dev/null -w '%{{http_code}}' {url}").stdout == "403"
    assert runner.call("fetch", {"url": url}).reason == "destination_not_allowed"
    assert runner.shell("unshare -U true").blocked_syscalls == ["unshare"]
    assert runner.resolved == []
