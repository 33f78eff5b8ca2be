import stat

import msgspec
import pytest
import requests
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec.structs import replace

from fleet.runners.models import Lease
from fleet.runners.queries import list_runners
from fleet.states.models import Fleet
from fleet.toggles.actions import lift_toggle
from fleet.toggles.queries import rollout
from sandwatch.client import Client
from sandwatch.control.messages import (
    POLL_PATH,
    PROOF_HEADER,
    Control,
    proof,
)
from sandwatch.signatures import Signed, certify
from tests.support.control import (
    disable,
    runner_token,
    signed_state,
    states,
    wait_until_confirmed,
)
from tests.support.waiting import wait_for
from trust import keys
from trust.actors import SYSTEM
from trust.http.inbound import Response


def push(signed, key=None):
    control = msgspec.json.decode(keys.decrypt(Lease.objects.get().control), type=Control)
    body = msgspec.json.encode(signed)
    headers = {PROOF_HEADER: proof(key or control.key, "push", body)}
    return requests.post(control.url, body, headers=headers, timeout=30)


def current_state():
    return msgspec.json.decode(Fleet.objects.get().signed, type=Signed)


def test_the_first_call_already_obeys_the_console(console, monkeypatch, tmp_path):
    monkeypatch.setenv("SANDWATCH_TOKEN", runner_token())
    toggle = disable(runner="r-1")
    monkeypatch.setenv("SANDWATCH_URL", console.url)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    with Client(start_timeout=30) as client:
        assert client.check("shell").reason == "tool_disabled"
        assert states(toggle) == {"r-1": "confirmed"}
    assert [runner.status for runner in list_runners(SYSTEM)] == ["departed"]
    kept = [path for path in (tmp_path / "state").rglob("*") if path.is_file()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in kept} == {0o600}


def test_a_toggle_that_is_set_lifted_and_set_again_is_followed(console):
    client = console.client(listen=True)
    for _ in range(2):
        toggle = disable()
        wait_until_confirmed(toggle)
        assert not client.check("shell").allowed
        wait_until_confirmed(lift_toggle(SYSTEM, toggle.pk))
        assert client.check("shell").allowed


def test_the_saved_state_is_obeyed_while_the_console_is_away(console):
    token, toggle = runner_token(), disable()
    console.client(token=token).close()
    console.stop()
    client = console.client(token=token)
    assert (client.check("shell").allowed, client.check("fetch").allowed) == (False, True)
    lifted = lift_toggle(SYSTEM, toggle.pk)
    console.start()
    wait_until_confirmed(lifted)
    assert client.check("shell").allowed


def test_a_runner_that_never_had_a_state_refuses_calls_only_if_asked_to(console):
    console.stop()
    assert console.client("lenient").check("shell").allowed
    assert console.client("strict", require_state=True).check("shell").reason == "no_state"


def bad_states(before):
    later = {"fleet": "default", "revision": Fleet.objects.get().revision + 1}
    stranger = certify(Ed25519PrivateKey.generate(), Ed25519PrivateKey.generate(), "state")
    altered = replace(before.envelope, payload=msgspec.json.encode(later))
    return {
        "replayed": before,
        "same revision": signed_state(**later | {"revision": later["revision"] - 1}),
        "forged": signed_state(stranger, **later),
        "altered": replace(before, envelope=altered),
        "wrong key": signed_state(keys.signer("checkpoint"), **later),
        "other fleet": signed_state(**later | {"fleet": "batch"}),
    }


def test_no_state_but_the_fleets_next_lifts_a_toggle(console):
    client = console.client(listen=True)
    before = current_state()
    wait_until_confirmed(disable())
    revision = client.revision
    for name, signed in bad_states(before).items():
        reply = push(signed).json()
        assert reply["error"] or reply["revision"] == revision, name
        assert (client.check("shell").allowed, client.revision) == (False, revision), name


@pytest.mark.parametrize("name", ["replayed", "forged", "other fleet"])
def test_a_bad_state_in_answer_to_a_poll_is_refused(console, name):
    client = console.client()
    before = current_state()
    wait_until_confirmed(disable())
    answer, polls = Response.json(bad_states(before)[name]), []
    console.faults[POLL_PATH] = lambda request: polls.append(request) or answer
    disable("fetch")  # Ends the poll that is waiting.
    wait_for(lambda: len(polls) >= 2)
    assert not client.check("shell").allowed


def test_the_listener_answers_only_the_console(console):
    console.client(listen=True)
    assert push(current_state(), key=bytes(32)).status_code == 401
    assert push({"not": "a state"}).status_code == 400


def test_an_unknown_restriction_is_a_failure_but_the_known_are_obeyed(console):
    console.faults[POLL_PATH] = lambda request: Response(503, headers={"Retry-After": "300"})
    client = console.client(listen=True)
    toggles = [
        {"id": "a", "kind": "freeze_disk"},
        {"id": "b", "kind": "disable_tool", "target": "shell", "until": 0},
    ]
    state = signed_state(fleet="default", revision=client.revision + 1, toggles=toggles, bundle={})
    error = push(state).json()["error"]
    assert error == "This runner does not know bundle, freeze_disk, toggles.until."
    assert not client.check("shell").allowed


def test_the_host_says_what_it_cut_or_that_it_could_not(console):
    def stop_running_calls(toggle):
        if toggle.target == "fetch":
            raise OSError
        return f"2 running calls to {toggle.target}"

    client = console.client(on_toggle=stop_running_calls)
    shell = disable("shell")
    wait_until_confirmed(shell)
    fetch = disable("fetch")
    wait_for(lambda: states(fetch) == {"r-1": "failed"})
    assert not client.check("fetch").allowed
    [runner] = rollout(SYSTEM, shell).runners
    assert (runner.state, runner.cut) == ("confirmed", "2 running calls to shell")


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"url": None}, "SANDWATCH_URL"),
        ({"url": "localhost:8000"}, "http://"),
        ({"token": "wrong"}, "not a runner token"),
        ({"listen": "0.0.0.0:0"}, "advertise"),
        ({"listen": "nowhere"}, "an address such as"),
    ],
)
def test_wrong_settings_are_named_at_the_start(console, mistake, cause):
    with pytest.raises(ValueError, match=cause):
        Client(**{"url": console.url, "token": runner_token(), **mistake})
