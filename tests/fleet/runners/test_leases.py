from datetime import timedelta

from django.utils import timezone

from fleet.runners.models import Runner
from fleet.runners.queries import list_runners
from fleet.tasks import sweep
from fleet.toggles.queries import rollout
from tests.support.control import HandRunner, disable, runner_token, states
from trust.actors import SYSTEM
from trust.models import Token
from trust.tokens.actions import revoke_token


def statuses(actor=SYSTEM):
    return {runner.name: runner.status for runner in list_runners(actor)}


def test_only_ephemeral_runners_retire_without_a_goodbye(console, time_machine):
    HandRunner(console, "long-lived")
    HandRunner(console, "job", ephemeral=True)
    HandRunner(console, "polite").send("goodbye")
    toggle = disable()
    time_machine.move_to(timezone.now() + timedelta(minutes=2))
    for _ in ("before the sweep", "after it"):
        assert statuses() == {"long-lived": "silent", "job": "departed", "polite": "departed"}
        assert states(toggle) == {"long-lived": "pending"}
        assert [each.name for each in rollout(SYSTEM, toggle).departed] == ["job", "polite"]
        sweep()

    time_machine.shift(timedelta(days=31))
    sweep()
    assert [runner.name for runner in Runner.objects.all()] == ["long-lived"]
    revoke_token(SYSTEM, Token.objects.get(name="long-lived").pk)
    sweep()
    assert states(toggle) == {}


def test_a_poll_brings_a_silent_runner_back(console, time_machine):
    runner = HandRunner(console)
    time_machine.move_to(timezone.now() + timedelta(minutes=2))
    sweep()
    assert runner.send("poll", hash=runner.hash, wait_seconds=0).status_code == 204
    assert statuses() == {"r-1": "live"}


def test_a_runner_is_confirmed_only_when_all_its_processes_are(console):
    first = HandRunner(console)
    second = HandRunner(console, token=first.token, instance="i-2")
    toggle = disable()
    first.fetch().confirm(cut={toggle.uid: "1 call"})
    assert states(toggle) == {"r-1": "pending"}
    second.fetch().confirm(cut={toggle.uid: "2 calls"})
    first.send("goodbye")
    [runner] = rollout(SYSTEM, toggle).runners
    assert (runner.status, runner.state, runner.cut) == ("live", "confirmed", "1 call; 2 calls")


def test_a_toggle_awaits_only_the_runners_in_its_scope(console, person):
    HandRunner(console, "shared")
    HandRunner(console, token=runner_token("for-globex", tenants=["globex"]))
    HandRunner(console, token=runner_token("batch-1", fleet="batch"))
    assert set(states(disable(tenant="acme"))) == {"shared", "batch-1"}
    assert set(states(disable(fleet="batch"))) == {"batch-1"}
    assert set(states(disable(runner="shared"))) == {"shared"}
    assert set(statuses(person("viewer", tenants=["acme"]).actor)) == {"shared", "batch-1"}


def test_a_rollout_takes_the_same_queries_for_any_fleet_size(
    console, django_assert_max_num_queries
):
    toggle = disable()
    for number in range(8):
        HandRunner(console, f"r-{number}").confirm()
    with django_assert_max_num_queries(7):
        assert rollout(SYSTEM, toggle).confirmed == 8
