from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import requests
from django.utils import timezone
from prometheus_client import REGISTRY

from fleet.runners.models import Lease
from fleet.states import issuing
from fleet.states.queries import is_spreading
from fleet.toggles.actions import lift_toggle
from fleet.toggles.queries import rollout
from tests.support.control import HandRunner, disable, runner_token, states
from tests.support.waiting import wait_for
from trust.actors import SYSTEM
from trust.models import Token
from trust.tokens.actions import create_token, revoke_token


def waiting_polls():
    return REGISTRY.get_sample_value("sandwatch_waiting_polls")


def poll_during(runner, change):
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(runner.send, "poll", hash=runner.hash)
        wait_for(waiting_polls)
        change()
        return reply.result()


def test_a_confirmation_counts_only_for_a_state_issued_to_that_fleet(console):
    runner = HandRunner(console)
    earlier = {"revision": runner.revision, "hash": runner.hash}
    toggle = disable()
    other = HandRunner(console, token=runner_token("batch-1", fleet="batch"))
    runner.fetch()
    for wrong in (
        {"hash": "0" * 64},
        {"hash": earlier["hash"]},
        {"revision": runner.revision + 1},
        {"revision": other.revision, "hash": other.hash},
        {"instance": "unknown"},
    ):
        assert runner.confirm(**wrong).status_code == 409
    assert runner.confirm(**earlier).status_code == 204
    assert states(toggle)["r-1"] == "pending"

    runner.confirm()
    runner.confirm(**earlier)
    assert states(toggle) == {"r-1": "confirmed", "batch-1": "pending"}


def test_a_token_cannot_speak_for_another_runner(console):
    victim, other = HandRunner(console, "r-1", instance="a"), HandRunner(console, "r-2")
    toggle = disable()
    assert other.fetch().confirm(instance=victim.instance).status_code == 409
    other.send("goodbye", instance=victim.instance)
    assert states(toggle) == {"r-1": "pending", "r-2": "pending"}


def test_confirming_a_state_does_not_confirm_its_later_twin(console):
    runner = HandRunner(console)
    first = disable()
    runner.fetch()
    lifted = lift_toggle(SYSTEM, first.pk)
    again = disable()
    runner.confirm()
    assert states(lifted) == states(again) == {"r-1": "pending"}


def test_a_failure_is_shown_without_its_secrets_until_the_runner_recovers(console):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    runner, toggle = HandRunner(console), disable()
    runner.fetch().confirm(error=f"No disk\x00 for {secret} " + "x" * 9000)
    [failed] = rollout(SYSTEM, toggle).runners
    assert (failed.state, failed.error[:7]) == ("failed", "No disk")
    assert secret not in failed.error
    runner.confirm()
    assert (states(toggle), Lease.objects.get().error) == ({"r-1": "confirmed"}, "")


def test_a_runner_is_never_confirmed_for_a_kind_that_it_does_not_enforce(console):
    toggle = disable()
    runner = HandRunner(console, enforces=[])
    runner.confirm()
    assert states(toggle) == {"r-1": "failed"}
    runner.send("goodbye")
    assert [each.state for each in rollout(SYSTEM, toggle).departed] == ["pending"]


def test_a_change_made_by_another_process_wakes_the_poll(console, monkeypatch):
    monkeypatch.setattr(issuing.state_issued, "send", lambda sender: None)
    assert poll_during(HandRunner(console), disable).status_code == 200


def test_a_change_made_here_wakes_the_poll_without_waiting_for_a_look(console, monkeypatch):
    console.stop()
    monkeypatch.setattr("fleet.delivery.watcher.LOOK_SECONDS", 3600)
    console.start()
    assert poll_during(HandRunner(console), disable).status_code == 200


def test_a_token_revoked_during_the_wait_gets_no_state(console):
    def revoke_then_change():
        revoke_token(SYSTEM, Token.objects.get().pk)
        disable()

    runner = HandRunner(console)
    assert poll_during(runner, revoke_then_change).status_code == 401
    assert runner.confirm().json() == {"error": "This token has been revoked."}


def test_a_poll_ends_when_its_runner_hangs_up(console):
    runner = HandRunner(console)
    with pytest.raises(requests.Timeout):
        runner.send("poll", hash=runner.hash, timeout=0.3)
    wait_for(lambda: waiting_polls() == 0, seconds=10)


def test_a_stopping_server_tells_waiting_polls_to_retry(console):
    reply = poll_during(HandRunner(console), console.stop)
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "2")


def test_bad_messages_and_other_tokens_are_refused_with_the_cause(console):
    runner = HandRunner(console)
    assert "enforces" in runner.send("enrol").json()["error"]
    assert "instance" in runner.send("goodbye", instance="a\n").json()["error"]
    control = {"url": "not a url", "key": bytes(32)}
    assert "http://" in runner.send("enrol", enforces=[], control=control).json()["error"]
    runner.token = create_token(SYSTEM, "shipper", "collector")[1]
    assert runner.send("enrol", enforces=[]).status_code == 403


def test_a_state_is_spreading_until_it_is_confirmed_or_a_second_old(console, time_machine):
    runner = HandRunner(console)
    runner.confirm()
    time_machine.move_to(timezone.now() + timedelta(seconds=2), tick=False)
    disable()
    assert is_spreading()
    time_machine.shift(2)
    assert not is_spreading()
    time_machine.shift(-2)
    runner.fetch()
    runner.confirm()
    assert not is_spreading()
