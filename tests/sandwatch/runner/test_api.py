import threading

import pytest
import requests

from sandwatch.runner.api.server import Server, load_keys
from sandwatch.runner.probes.rounds import Prober
from tests.support.install import bearer

CALL = {"tool": "python", "arguments": {"code": "print(6 * 7)"}, "session": "s", "role": "analyst"}


@pytest.fixture
def ask(rig, tmp_path):
    erase = {"command": ["/bin/echo", "erased"], "irreversible": True}
    runner = rig(settings={"tools": {"erase": erase}, "artifacts": {"file_kib": 1}}).runner
    keys = load_keys(tmp_path / "state") | {"stranger": "x" * 64}

    def send(method, path, by="caller", **options):
        url = f"http://127.0.0.1:{server.server_port}/v1/{path}"
        return requests.request(method, url, headers=bearer(keys[by]), **options)

    send.runner = runner
    with Server(0, runner, Prober(runner), keys) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield send
        server.shutdown()


def test_a_call_needs_the_callers_key(ask, tmp_path):
    assert ask("POST", "calls", json=CALL).json()["stdout"] == "42\n"
    assert {ask("POST", "calls", by, json=CALL).status_code for by in ("stranger", "approver")} == {
        401
    }
    assert (tmp_path / "state/caller.key").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("options", "status", "text"),
    [
        ({"data": b"{"}, 400, "cannot be read"),
        ({"data": b'{"tool": "\xff"}'}, 400, "cannot be read"),
        ({"data": b'{"arguments": {"a": ' + b"[" * 9000}, 400, "cannot be read"),
        ({"json": {"tool": "python"}}, 400, "session"),
        ({"json": CALL | {"confirmed": True}}, 400, "unknown field `confirmed`"),
        ({"json": CALL | {"arguments": {}}}, 400, "code must be"),
        ({"json": CALL | {"role": "guest"}}, 403, "tool_not_allowed"),
    ],
)
def test_a_bad_call_is_answered_with_its_cause(ask, options, status, text):
    reply = ask("POST", "calls", **options)
    assert (reply.status_code, text in reply.text) == (status, True)


def test_only_the_approvers_key_confirms(ask):
    call = CALL | {"tool": "erase", "arguments": {}}
    identity = ask("POST", "calls", json=call).json()["confirmation"]
    path, approval = f"confirmations/{identity}", {"approved_by": "supervisor"}
    assert ask("POST", path, json=approval).status_code == 401
    assert ask("GET", path, "approver").json()["request"]["tool"] == "erase"
    assert ask("POST", path, "approver", json=approval).ok
    assert (
        ask("POST", "calls", json=call | {"confirmation": identity}).json()["stdout"] == "erased\n"
    )
    assert ask("GET", path, "approver").status_code == 404


def test_files_go_in_and_come_out_by_handle(ask):
    handle = ask("POST", "artifacts/a.txt?session=s", data=b"abc").json()["handle"]
    code = "open('out/b', 'w').write(open('/inputs/input').read().upper())"
    call = CALL | {"arguments": {"code": code, "input": handle}}
    [made] = ask("POST", "calls", json=call).json()["artifacts"]
    assert ask("GET", f"artifacts/{made['handle']}?session=s").content == b"ABC"
    assert ask("GET", f"artifacts/{made['handle']}?session=other").status_code == 404
    assert ask("POST", "artifacts/a.txt?session=s", data=bytes(1025)).status_code == 413


def test_tools_are_described_for_a_model(ask):
    tools = {each["name"]: each["parameters"] for each in ask("GET", "tools").json()}
    assert tools["convert_table"]["required"] == ["input", "to"]
    assert tools["convert_table"]["properties"]["to"]["enum"] == ["csv", "json"]


def test_a_runner_with_a_failed_probe_says_to_go_elsewhere(ask):
    assert ask("GET", "status").ok
    ask.runner.failed_probes = frozenset(["host_path"])
    for reply in (ask("GET", "status"), ask("POST", "calls", json=CALL)):
        assert (reply.status_code, reply.headers["Retry-After"]) == (503, "30")
