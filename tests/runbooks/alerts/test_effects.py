"""Whether the response helped."""

from datetime import timedelta

import pytest
from django.utils import timezone

from fleet.runners.models import Lease, Runner
from fleet.states.models import Fleet
from runbooks.alerts.actions import contain
from runbooks.alerts.effects import effect_of
from runbooks.alerts.models import Alert
from runbooks.alerts.responses import responses_to
from tests.support.alerts import raised
from tests.support.events import stored_event
from trust.actors import SYSTEM
from trust.tokens.actions import create_token


def effect():
    return effect_of(SYSTEM, responses_to(SYSTEM, Alert.objects.earliest("id")))


def contain_and_confirm():
    fleet = Fleet.objects.create(name="default")
    contain(SYSTEM, Alert.objects.get().pk, confirmed=True)
    fleet.refresh_from_db()
    Lease.objects.create(
        runner=Runner.objects.create(fleet=fleet, name="r-1"),
        token=create_token(SYSTEM, "runner", "r-1")[0],
        enforces=["disable_tool"],
        confirmed_revision=fleet.revision,
    )


def test_a_toggle_is_not_said_to_help_until_the_signal_is_normal(minute):
    minute(denied=100)
    assert effect() is None
    contain_and_confirm()
    assert effect().state == "too_early"
    minute(denied=100, reason="tool_disabled")
    assert effect().sentence.startswith("The signal returned to normal after the toggle")
    minute(allowed=0, denied=0, times=3)
    assert effect().state == "not_measured"


def test_a_toggle_that_did_not_help_is_said_not_to_have(minute):
    minute(denied=100)
    contain_and_confirm()
    minute(denied=100, times=2)
    assert effect().state == "not_helped"
    assert "though every runner confirmed it" in effect().sentence


def test_a_toggle_that_no_runner_has_is_not_relied_on(minute):
    minute(denied=100)
    contain(SYSTEM, Alert.objects.get().pk)
    assert effect().state == "unconfirmed"
    minute(denied=100, times=2)
    assert effect().sentence == "The trouble went on after the toggle, and no runner confirmed it."


@pytest.mark.parametrize(("reason", "state"), [("tool_disabled", "stopped"), ("", "not_helped")])
def test_attempts_that_the_toggle_refused_are_no_failure(db, store, time_machine, reason, state):
    def sighted():
        shared = {"series": {"tool": "shell"}, "culprit": {"tool": "shell"}}
        raised(key="k", detector="unexpected_tool", adds=True, fleet="default", **shared)

    sighted()
    contain_and_confirm()
    time_machine.move_to(timezone.now() + timedelta(seconds=70), tick=False)
    store.write([stored_event(tool="shell", reason=reason)])
    sighted()
    assert effect().state == state


def test_the_api_tells_what_the_page_does(minute, api):
    minute(denied=100, tenant="acme", session="s-1")
    contain_and_confirm()
    client = api("responder")
    shown = client.get(f"/api/v1/alerts/{Alert.objects.get().pk}").json()
    assert shown["effect"]["state"] == "too_early"
    assert shown["affected"]["counts"]["session"] == [["s-1", 100]]
    assert "set" in [each["kind"] for each in shown["timeline"]]
    [other] = shown["alternatives"]
    terms = other | {"reason": "Wider", "confirmed": True}
    assert client.post("/api/v1/toggles", terms, format="json").json()["session"] == "s-1"
