"""Deploys and grants, with a real server and real clients."""

from datetime import timedelta

from django.utils import timezone

from fleet.deploys.actions import roll_back_prompt, undo_deploy
from fleet.deploys.progress import deploy_rollout
from fleet.grants.actions import revoke_grant
from fleet.grants.progress import grant_rollout
from fleet.grants.queries import grant_log
from runbooks.alerts.models import Alert
from runbooks.policy_alerts import raise_policy_alerts
from tests.support.control import HandRunner
from tests.support.policy import APPROVER, RESPONDER, deployed, granted, prompts, requested, saved
from tests.support.waiting import wait_for


def confirmed(deploy):
    wait_for(lambda: deploy_rollout(RESPONDER, deploy).complete)
    return deploy


def states(deploy):
    return {runner.name: runner.state for runner in deploy_rollout(RESPONDER, deploy).runners}


def shell(client, **fields):
    return client.check("shell", role="analyst", **fields)


def test_clients_follow_observing_enforcing_a_change_and_its_undo(console):
    clients = [console.client("r-1"), console.client("r-2", listen=True)]
    confirmed(deployed(saved("search"), mode="observe"))
    assert {(bool(v), v.would_deny) for v in map(shell, clients)} == {(True, "tool_not_allowed")}
    confirmed(deployed(None, mode="enforce"))
    assert not any(map(shell, clients))
    wider = confirmed(deployed(saved("search", "shell")))
    assert all(map(shell, clients))
    [undone] = undo_deploy(RESPONDER, wider.pk)
    confirmed(undone)
    assert not any(map(shell, clients))
    assert deploy_rollout(RESPONDER, wider).superseded_by == undone


def test_a_prompt_rollback_changes_what_applications_read(console):
    client = console.client()
    deployed(saved(prompts=prompts(triage="one")))
    confirmed(deployed(saved("shell", prompts=prompts(triage="two"))))
    assert client.prompt("triage") == "two"
    confirmed(roll_back_prompt(RESPONDER, fleet="default", prompt="triage", version="default@1")[0])
    assert (client.prompt("triage"), bool(shell(client))) == ("one", True)


def test_a_runner_that_held_a_before_b_must_confirm_a_again(console):
    first = deployed(saved("search"))
    runner, failing = HandRunner(console, "r-1"), HandRunner(console, "r-2")
    runner.confirm()
    assert states(first) == {"r-1": "confirmed", "r-2": "pending"}
    assert states(requested(saved("search", "shell"))) == {}
    deployed(saved())
    again = deployed(first.version)
    failing.fetch().confirm(error="No room")
    assert states(again) == {"r-1": "pending", "r-2": "failed"}
    runner.fetch().confirm()
    assert states(again) == {"r-1": "confirmed", "r-2": "failed"}


def test_only_a_host_that_takes_the_bundle_confirms_its_sandbox_limits(console):
    console.client("plain")
    console.client("sandboxed", on_bundle=lambda bundle: None)
    limits = {"isolation": "vm", "resources": {"memory_mib": 128}}
    deploy = deployed(saved("search", **limits))
    wait_for(lambda: not deploy_rollout(RESPONDER, deploy).pending)
    plain, sandboxed = deploy_rollout(RESPONDER, deploy).runners
    assert (plain.state, plain.unsupported, sandboxed.state) == ("failed", True, "confirmed")
    assert plain.error == "This runner does not enforce isolation, resources."
    raise_policy_alerts()
    assert not Alert.objects.filter(signal="runner_health").exists()
    confirmed(deployed(saved("shell", egress=["a.example"], prompts=prompts(a="one"), **limits)))


def test_a_runner_enforces_only_the_parts_that_all_its_processes_declare(console):
    deploy = deployed(saved("search", egress=["a.example"]))
    grant = granted("sandbox", user="u-1", hosts=["b.example"])
    first = HandRunner(console)
    second = HandRunner(console, token=first.token, instance="i-2", bundle_parts=["tools", "new"])
    first.confirm()
    assert states(deploy) == {"r-1": "pending"}
    second.confirm()
    for rollout in (deploy_rollout(RESPONDER, deploy), grant_rollout(RESPONDER, grant)):
        assert [each.error for each in rollout.runners] == ["This runner does not enforce egress."]


def test_a_grant_ends_on_time_with_the_console_down(console, time_machine):
    time_machine.move_to(timezone.now())
    client = console.client()
    deployed(saved("search"))
    grant = granted("sandbox", user="u-1", tools=["shell"], minutes=5)
    wait_for(lambda: grant_rollout(RESPONDER, grant).complete)
    console.stop()
    assert (shell(client, user="u-1").grant, bool(shell(client, user="u-2"))) == (grant.uid, False)
    time_machine.shift(timedelta(minutes=4))
    assert shell(client, user="u-1")
    time_machine.shift(timedelta(minutes=1))
    assert not shell(client, user="u-1")

    assert grant_log(APPROVER, grant).arrival.state == "unknown"
    console.start()
    wait_for(lambda: client.flush() and grant_log(APPROVER, grant).arrival.state == "complete")
    assert grant_log(APPROVER, grant).event_count == 2


def test_a_revocation_reaches_the_client(console):
    deployed(saved())
    grant = granted("sandbox", session="s-1", tools=["shell"])
    client = console.client()
    assert shell(client, session="s-1")
    grant = revoke_grant(APPROVER, grant.pk)
    wait_for(lambda: grant_rollout(RESPONDER, grant).complete)
    assert not shell(client, session="s-1")
