from datetime import timedelta

import pytest
from django.utils import timezone

from fleet.runners.queries import list_runners
from fleet.toggles.actions import lift_toggle
from fleet.toggles.queries import rollout
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.policy_alerts import fold_enforcement, raise_policy_alerts
from sandwatch.policy.decision import ENFORCED_KINDS
from tests.support.control import HandRunner, disable, states, toggled
from tests.support.events import stored_event
from trust.actors import SYSTEM


def allowed(seconds=0, **fields):
    time = timezone.now() + timedelta(seconds=seconds)
    fields = {"tool": "shell", "decision": "allow", "received_at": time, **fields}
    return stored_event(time=time, **fields)


def confirming(console, name="r-1", **options):
    runner = HandRunner(console, name, enforces=ENFORCED_KINDS, **options)
    runner.confirm()
    return runner


def test_calls_allowed_against_a_confirmed_toggle_mark_the_runners_and_page_once(console):
    toggle = disable(tenant="acme")
    runners = [confirming(console, name) for name in ("r-1", "r-2", "r-3")]
    for name in ("r-1", "r-2"):
        fold_enforcement([allowed(runner=name, tenant="acme", revision=runners[0].revision)])
    assert states(toggle) == {"r-1": "failed", "r-2": "failed", "r-3": "confirmed"}
    assert [runner.not_enforcing for runner in list_runners(SYSTEM)] == [True, True, False]
    alert = Alert.objects.get()
    assert (alert.signal, alert.severity, alert.tenant) == ("runner_health", "page", "acme")
    assert alert.title == (
        "Runners r-1, r-2 allowed 2 calls after confirming “Disable shell for tenant acme”"
    )
    confirming(console, "r-1", token=runners[0].token, instance="i-2", replaces="i-1")
    assert states(toggle)["r-1"] == "confirmed"


@pytest.mark.parametrize(
    ("seconds", "names_old_revision", "counts"),
    [(-5, False, False), (5, False, True), (5, True, False), (90, True, True)],
)
def test_a_call_without_the_toggles_revision_is_judged_by_its_time(
    console, seconds, names_old_revision, counts
):
    runner = confirming(console)
    old, toggle = runner.revision, disable()
    runner.fetch().confirm()
    fold_enforcement([allowed(seconds, revision=old if names_old_revision else None)])
    assert rollout(SYSTEM, toggle).runners[0].not_enforcing == Alert.objects.exists() == counts


def test_what_proves_nothing_against_a_runner_never_counts(console):
    disable(tenant="acme")
    disable("sql", expires_at=timezone.now() + timedelta(minutes=1))
    toggled("throttle_calls", limit=1)
    toggled("block_destination", target="example.org")
    toggled("restrict_tool", target="fetch", roles=["ops"])
    revision = confirming(console).revision
    HandRunner(console, "pending")
    HandRunner(console, "unable", enforces=[]).confirm()
    innocent = [
        {"tenant": "globex"},
        {"tenant": "acme", "decision": "deny"},
        {"tenant": "acme", "decision": None},
        {"tenant": "acme", "type": "tool_result"},
        {"tenant": "acme", "runner": "pending"},
        {"tenant": "acme", "runner": "unable"},
        {"tenant": "acme", "fleet": "batch"},
        {"tool": "sql", "seconds": 61},
        {"tenant": "acme", "seconds": -30},
        {"tool": "fetch"},
        {"type": "egress", "destination": "[redacted:secret].example.net"},
    ]
    fold_enforcement([allowed(revision=revision, **fields) for fields in innocent])
    fold_enforcement([allowed(3600, tenant="acme", received_at=timezone.now())])
    assert not Alert.objects.exists()
    fold_enforcement([allowed(revision=revision, type="egress", destination="A.example.org:80")])
    assert "Block example.org" in Alert.objects.get().title


def test_after_a_lift_only_calls_from_before_it_count(console, time_machine):
    toggle, runner = disable(), confirming(console)
    during = allowed(revision=runner.revision)
    time_machine.move_to(timezone.now() + timedelta(seconds=10))
    lift_toggle(SYSTEM, toggle.pk)
    later = [allowed(5), allowed(5, revision=runner.revision)]
    fold_enforcement([*later, allowed(-5, revision=runner.fetch().revision)])
    assert not Alert.objects.exists()
    fold_enforcement([during, *later])
    assert Alert.objects.get().count == 1


def test_a_runner_that_cannot_load_gets_one_alert_which_recovers_with_it(console):
    runner = HandRunner(console)
    runner.confirm(error="The disk is full.")
    raise_policy_alerts()
    assert Alert.objects.get().severity == "ticket"
    toggle = disable()
    runner.fetch().confirm(error="The disk is full.")
    raise_policy_alerts()
    alert = Alert.objects.get()
    assert states(toggle) == {"r-1": "failed"}
    assert (alert.severity, alert.recovered_at) == ("page", None)
    assert alert.title == "Runner r-1 cannot load the state of fleet default: The disk is full."
    runner.confirm()
    raise_policy_alerts()
    assert Alert.objects.get().recovered_at


def test_a_resolved_failure_is_raised_again_only_by_a_new_one(console):
    runner = HandRunner(console)
    runner.confirm(error="The disk is full.")
    raise_policy_alerts()
    resolve(SYSTEM, Alert.objects.get().pk, resolution="expected")
    raise_policy_alerts()
    assert Alert.objects.count() == 1
    disable()
    runner.fetch().confirm(error="The disk is full.")
    raise_policy_alerts()
    assert Alert.objects.count() == 2
