import pytest
import requests
import yaml

from fleet.deploys.actions import roll_back_prompt
from fleet.deploys.progress import deploy_rollout
from fleet.runners.models import Lease
from fleet.runners.queries import list_runners
from fleet.toggles.actions import lift_toggle
from fleet.toggles.queries import rollout
from ingest.folding import fold_pending
from ingest.store.interface import Filter
from runbooks.alerts.models import Alert
from runbooks.policy_alerts import fold_enforcement, raise_policy_alerts
from tests.support.control import disable, runner_token, states, toggled, wait_until_confirmed
from tests.support.policy import RESPONDER, deployed, prompts, saved
from tests.support.waiting import wait_for
from trust.actors import SYSTEM
from trust.scope import EVERYTHING


@pytest.fixture
def connect(console, start_opa, settings, tmp_path):
    """Starts OPA with the configuration that the console hands out, and waits for it to enrol."""
    settings.PUBLIC_URL = console.url

    def connect(edit=None):
        token = runner_token("opa-1")
        headers = {"Authorization": f"Bearer {token}"}
        text = requests.get(f"{console.url}/opa/v1/config", headers=headers, timeout=30).text
        assert token not in text
        (tmp_path / "opa.yaml").write_text(edit(text) if edit else text)
        opa = start_opa("--config-file", "opa.yaml", token=token)
        wait_for(lambda: any(each.up_to_date or each.error for each in list_runners(SYSTEM)))
        return opa

    return connect


def test_opa_flips_its_answer_after_the_click_and_back_after_the_lift(connect, console, store):
    opa = connect()
    assert opa.ask("sandwatch/allow", tool="shell") is True
    toggle = disable()
    wait_until_confirmed(toggle)
    assert opa.ask(tool="shell")["reason"] == "tool_disabled"
    assert opa.ask("sandwatch/allow", tool="fetch") is True
    wait_until_confirmed(lift_toggle(SYSTEM, toggle.pk))
    assert opa.ask("sandwatch/allow", tool="shell") is True

    denied = Filter(equals={"decision": ["deny"]})
    [event] = wait_for(lambda: store.page(EVERYTHING, denied, limit=5).events)
    assert (event.runner, event.tool, event.reason) == ("opa-1", "shell", "tool_disabled")
    # Three states and the poll that waits: OPA has not fallen into a busy loop.
    assert console.requests["/opa/v1/bundle"] <= 5


def test_an_idle_opa_keeps_its_lease_and_goes_on_long_polling(connect, console):
    connect(lambda text: text.replace("timeout_seconds: 20", "timeout_seconds: 1"))
    asked, renewals = [], set()
    console.faults["/opa/v1/bundle"] = lambda request: asked.append(request.headers["prefer"])
    wait_for(lambda: renewals.add(Lease.objects.get().renewed_at) or len(renewals) > 2)
    wait_for(lambda: len(asked) > 1)
    assert "wait=1" in asked[-1]


def test_opa_obeys_its_saved_bundle_while_the_console_is_away(connect, console, start_opa):
    disable()
    connect().stop()
    console.stop()
    opa = start_opa("--config-file", "opa.yaml", token="unused")
    assert wait_for(lambda: opa.ask(tool="shell"))["reason"] == "tool_disabled"


def test_an_existing_policy_obeys_by_one_rule_and_one_that_does_not_is_paged(connect):
    opa = connect()
    opa.put("policies/good", data="package good\nallow if data.sandwatch.allow")
    opa.put("policies/deaf", data="package deaf\nallow := true")
    assert opa.ask("good/allow", tool="shell") is True
    toggle = disable()
    wait_until_confirmed(toggle)
    assert opa.ask("good/allow", tool="shell") is None
    assert opa.ask("deaf/allow", tool="shell") is True

    def paged():
        fold_pending([fold_enforcement])
        return Alert.objects.first()

    assert wait_for(paged).title.startswith("Runner opa-1 allowed 1 call after confirming")
    assert rollout(SYSTEM, toggle).runners[0].not_enforcing


def test_opa_is_never_confirmed_for_what_it_cannot_enforce(connect):
    connect(lambda text: text.replace("cut_egress,", ""))
    beyond = [
        toggled("throttle_calls", limit=5),
        toggled("cut_egress"),
        toggled("invalidate_sessions", session="ghp_" + "a1B2c3D4e5F6" * 3),
    ]
    # Its name is one that JSON writers disagree on, and the signature covers it.
    wait_until_confirmed(disable('<é&"\\😀>'))
    for toggle in beyond:
        [runner] = rollout(SYSTEM, toggle).runners
        assert (runner.state, runner.unsupported) == ("failed", True)
        assert not toggle.receipts.exists()


def test_opa_confirms_only_deploys_of_the_parts_that_it_is_sent(connect):
    def lacking(deploy):
        wait_for(lambda: not deploy_rollout(SYSTEM, deploy).pending)
        [runner] = deploy_rollout(SYSTEM, deploy).runners
        assert runner.unsupported == (runner.state != "confirmed")
        return runner.error.removeprefix("This runner does not enforce ")

    connect(lambda text: text.replace("tools,egress", "tools,egress,isolation"))
    strict = {"isolation": "vm", "when_stale": {"then": "deny_all"}}
    assert lacking(deployed(saved("search", egress=["a.example"]))) == ""
    assert lacking(deployed(saved("search", **strict))) == "when_stale, isolation."
    assert lacking(deployed(saved("shell", **strict))) == ""
    earlier = deployed(saved(prompts=prompts(triage="one"))).version.label
    deployed(saved(prompts=prompts(triage="two")))
    rollback = roll_back_prompt(RESPONDER, fleet="default", prompt="triage", version=earlier)[0]
    assert lacking(rollback) == "prompts."


def test_a_bundle_that_opa_refuses_is_a_failure_with_an_alert(connect):
    def as_another_runner(text):
        configuration = yaml.safe_load(text)
        configuration["bundles"]["sandwatch"]["signing"]["scope"] = "default/opa-2"
        return yaml.safe_dump(configuration)

    toggle = disable()
    opa = connect(as_another_runner)
    assert opa.ask(tool="fetch") is None
    assert states(toggle) == {"opa-1": "failed"}
    raise_policy_alerts()
    alert = Alert.objects.get()
    assert (alert.signal, alert.severity) == ("runner_health", "page")
    assert "scope mismatch" in alert.title
