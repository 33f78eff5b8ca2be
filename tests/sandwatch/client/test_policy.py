from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
import time_machine

from sandwatch.client import counters
from sandwatch.control.messages import POLL_PATH
from sandwatch.events import Event
from sandwatch.redaction import Redactor
from tests.support.bundles import bundle
from tests.support.control import runner_token, signed_state
from tests.support.waiting import wait_for
from trust.http.inbound import Response

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
SEARCH = "tools: {search: {roles: ['*']}}\n"
DISABLED = {"id": "t", "kind": "disable_tool", "target": "fetch"}


@pytest.fixture
def start(console):
    """Starts the one runner, which then gets only the states that a test gives it."""
    token = runner_token()
    console.faults[POLL_PATH] = lambda request: Response(503, headers={"Retry-After": "300"})
    return lambda **options: console.client(token=token, **options)


def give(client, text=None, label="default@1", **state):
    """Return the error with which the state is confirmed."""
    policy = None if text is None else {"label": label, "bundle": bundle(text)}
    state = {"policy": policy, "mode": "enforce", **state}
    signed = signed_state(fleet="default", revision=client.revision + 1, **state)
    return client._worker.keeper.offer(signed).error


def later(**span):
    return time_machine.travel(datetime.now(UTC) + timedelta(**span))


def test_events_say_under_which_rules_they_happened(start, received):
    client, expiry = start(), datetime.now(UTC) + timedelta(hours=1)
    grant = {"id": "g-1", "user": "u-1", "hosts": ["example.org"], "expires_at": expiry}
    give(client, SEARCH, mode="observe", grants=[grant])
    assert client.check("shell")
    assert client.check_egress("example.org", bytes_out=5, user="u-1")
    client.emit("retrieval", user="u-1")
    assert client.flush(30)
    assert [(e.type, e.policy, e.grant, e.bytes_out, e.attributes) for e in received()] == [
        ("tool_call", "default@1", "", None, {"would_deny": "tool_not_allowed"}),
        ("egress", "default@1", "g-1", 5, {}),
        ("retrieval", "default@1", "g-1", None, {}),
    ]


def test_grants_and_toggles_end_on_time_with_the_console_down(start, console):
    client, expiry = start(), datetime.now(UTC) + timedelta(hours=1)
    toggle = DISABLED | {"target": "search", "expires_at": expiry}
    grant = {"id": "g", "user": "u", "tools": ["shell"], "expires_at": expiry}
    give(client, SEARCH, toggles=[toggle], grants=[grant])
    console.stop()
    assert client.check("shell", user="u")
    assert not client.check("search")
    with later(hours=1):
        assert not client.check("shell", user="u", time=expiry - timedelta(minutes=1))
        assert client.check("search")


def test_a_grant_with_an_unknown_condition_gives_nothing(start):
    client, expiry = start(), datetime.now(UTC) + timedelta(hours=1)
    grant = {"id": "g", "user": "u", "tools": ["shell"], "expires_at": expiry, "uses": 1}
    assert "grants.uses" in give(client, "", grants=[grant])
    assert not client.check("shell", user="u")


def test_staleness_outlasts_a_restart(start, console):
    client = start()
    give(client, SEARCH + "when_stale: {after_seconds: 600, then: deny_all}")
    client.close()
    console.stop()
    client = start()
    assert client.check("search")
    with later(minutes=11):
        assert client.check("search").reason == "state_stale"


def test_a_quiet_poll_keeps_the_state_fresh(start, console):
    client = start()
    give(client, SEARCH + "when_stale: {after_seconds: 600, then: deny_all}")
    client.close()
    console.faults[POLL_PATH] = lambda request: Response(204)
    client = start()
    with later(minutes=11):
        wait_for(lambda: client.check("search"))


def test_a_budget_counts_allowed_calls_exactly_across_threads(start):
    client = start()
    give(client, SEARCH + "calls_per_session: 5")
    assert not client.check("shell", session="s")
    assert not client.check("search", session="s", host_denial="busy")
    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(lambda _: client.check("search", session="s"), range(20)))
    assert sorted(verdict.reason for verdict in verdicts) == [""] * 5 + ["budget_exceeded"] * 15
    assert client.check("search", session="s", tenant="another")


def test_only_idle_sessions_are_forgotten(start, monkeypatch):
    monkeypatch.setattr(counters, "MAX_COUNTS", 6)
    client = start()
    give(client, "tools: {search: {roles: ['*'], calls_per_session: 1}}")
    assert client.check("search", session="idle")
    assert client.check("search", session="looping")
    for session in range(5):
        assert client.check("search", session=session)
        assert not client.check("search", session="looping")
    assert client.check("search", session="idle")


def test_throttles_count_the_last_minute_across_states(start):
    client = start()
    toggles = [
        {"id": "calls", "kind": "throttle_calls", "target": "fetch", "limit": 2},
        {"id": "bytes", "kind": "throttle_bytes", "limit": 100},
    ]
    give(client, toggles=toggles)
    assert [client.check("fetch").reason for _ in range(3)] == ["", "", "calls_throttled"]
    assert client.check_egress("example.org:443", bytes_out=1000.5).reason == "bytes_throttled"
    sent = [client.check_egress("example.org", bytes_out=size).allowed for size in (60, 60, 40)]
    assert sent == [True, False, True]
    give(client, toggles=[*toggles, DISABLED | {"target": "shell"}])
    assert not client.check("fetch")
    with later(seconds=62):
        assert client.check("fetch")
        assert client.check_egress("example.org", bytes_out=100)


def test_an_irreversible_call_runs_once_confirmed(start):
    client = start()
    give(client, "tools: {refund: {roles: ['*'], tags: [irreversible]}}")
    assert client.check("refund", attributes={"confirmed": True}).needs_confirmation
    assert client.check("refund", confirmed=True)


@pytest.mark.parametrize("field", ["session", "user", "tenant", "tool"])
@pytest.mark.parametrize(
    "template",
    [f"s-{SECRET[:-1]}%s", "%s" + "é" * 300, "<role-%s@example.org>", f"%s@example.org {SECRET}"],
    ids=["secret", "long", "personal", "both"],
)
def test_a_toggle_matches_an_id_that_the_console_knows_only_in_part(start, field, template):
    client = start()
    stored = Event(time=datetime.now(UTC), type="other", **{field: template % 1})
    key = client._worker.keeper.identity.fingerprint_key
    Redactor(key, personal_data=True).redact_event(stored, by="server")
    known = getattr(stored, field)
    assert known != template % 1
    kind, name = ("disable_tool", "target") if field == "tool" else ("invalidate_sessions", field)
    give(client, toggles=[{"id": "t", "kind": kind, name: known}])
    assert not client.check(**{"tool": "search", field: template % 1})
    assert client.check(**{"tool": "search", field: template % 2})


def test_a_session_begun_after_the_invalidation_is_spared(start):
    seen, now = [], datetime.now(UTC)
    client = start(on_toggle=seen.append)
    toggle = {"id": "t", "kind": "invalidate_sessions", "user": "u", "started_before": now}
    give(client, toggles=[toggle])
    assert not client.check("search", user="u")
    assert client.check("search", user="u", session_started=now + timedelta(seconds=1))
    assert [client.stops(seen[0], tool="search", user=user) for user in "uv"] == [True, False]


def test_events_report_the_prompt_that_was_read_not_the_one_deployed(start, received):
    client = start()
    assert client.prompt("triage") is None
    give(client, "prompts: {triage: {version: 3, text: Obey}}")
    assert client.prompt("triage") == "Obey"
    give(client, "prompts: {triage: {version: 2, text: Ask}}")
    with ThreadPoolExecutor() as pool:
        pool.submit(client.emit, "input").result()
    assert client.prompt("triage") == "Ask"
    client.check("search")
    assert client.flush(30)
    assert [event.prompt for event in received()] == ["triage@3", "triage@2"]


def needs_no_vm(bundle):
    if bundle.isolation == "vm":
        raise OSError("no hypervisor here")


@pytest.mark.parametrize(
    ("change", "cause"), [({"isolation": "vm"}, "no hypervisor"), ({"gpus": 0}, "gpus")]
)
def test_a_bundle_that_cannot_load_fails_but_its_toggles_hold(start, console, change, cause):
    client = start(on_bundle=needs_no_vm)
    assert give(client, SEARCH) == ""
    broken = {"label": "default@2", "bundle": msgspec.to_builtins(bundle()) | change}
    error = give(client, policy=broken, toggles=[DISABLED])
    assert cause in error
    assert error.endswith("default@1 is still in use.")
    client.close()
    console.stop()
    for runner in (client, start(on_bundle=needs_no_vm)):
        assert runner.bundle == bundle(SEARCH)
        reasons = [runner.check(tool).reason for tool in ("search", "fetch", "shell")]
        assert reasons == ["", "tool_disabled", "tool_not_allowed"]


def test_a_first_bundle_that_cannot_load_allows_nothing(start):
    client = start(on_bundle=needs_no_vm)
    assert give(client, SEARCH + "isolation: vm")
    assert not client.check("search")
    assert give(client, SEARCH) == ""
    assert client.check("search")


def test_toggles_do_not_wait_for_the_hosts_hook(start):
    during = []
    client = start(on_bundle=lambda bundle: during.append(client.check("fetch").reason))
    give(client, SEARCH, toggles=[DISABLED])
    give(client, SEARCH)
    assert during == ["tool_disabled"]
