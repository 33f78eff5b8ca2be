"""Who is told of what, and when."""

from datetime import timedelta

import pytest
from django.utils import timezone

from runbooks.alerts.actions import acknowledge, add_note, escalate, merge, resolve, snooze
from runbooks.alerts.sweeping import sweep_alerts
from runbooks.notifications.actions import change_channel
from runbooks.notifications.routing import Routing
from runbooks.silences.actions import end_silence, start_silence
from trust.actors import SYSTEM


@pytest.mark.parametrize(
    ("routing", "expected"),
    [
        ({}, {"A", "B", "C"}),
        ({"severities": ["page"]}, {"A", "C"}),
        ({"signals": ["egress"]}, {"B", "C"}),
        ({"tenants": ["acme"]}, {"A"}),
        ({"tenants": ["acme", "globex"], "severities": ["ticket"]}, {"B"}),
        ({"topics": ["approvals"]}, set()),
    ],
)
def test_a_channel_gets_what_matches_all_of_its_limits(hook, found, later, routing, expected):
    receiver = hook(**routing)
    found(title="A", tenant="acme")
    found(title="B", tenant="globex", signal="egress", severity="ticket")
    found(title="C", signal="egress")
    later()
    assert sorted(each["data"]["title"] for each in receiver.messages()) == sorted(expected)


def test_follow_ups_go_in_order_to_those_who_were_told(hook, found, later):
    told, alert, added_since = hook(), found(), hook("late")
    acknowledge(SYSTEM, alert.pk)
    add_note(SYSTEM, alert.pk, note="Looking")
    resolve(SYSTEM, alert.pk, resolution="expected")
    later()
    assert (told.types(), added_since.types()) == (["opened", "acknowledged", "resolved"], [])


def test_a_ticket_reaches_the_pager_when_it_becomes_a_page(hook, found, later):
    pager = hook(severities=["page"])
    found(key="one", severity="ticket")
    found(key="one")
    later()
    assert pager.types() == ["escalated"]


def test_the_next_target_is_told_once_when_nobody_acknowledges(hook, found, later):
    second, third = hook(after_minutes=5), hook("third", after_minutes=15)
    alert = found()
    later(299)
    assert second.types() == []
    later(1)
    later(60)
    acknowledge(SYSTEM, alert.pk)
    later(3600)
    assert (second.types(), third.types()) == (["unacknowledged", "acknowledged"], [])
    assert "nobody had acknowledged" in alert.timeline.get(kind="notified").text


def test_the_wait_starts_again_when_a_snooze_ends(hook, found, later):
    first, second, alert = hook(), hook("second", after_minutes=5), found()
    snooze(SYSTEM, alert.pk, until=timezone.now() + timedelta(hours=1))
    later(3600)
    sweep_alerts()
    later(299)
    assert (first.types(), second.types()) == (["opened", "acknowledged", "woke"], [])
    later(1)
    assert second.types() == ["unacknowledged"]


def test_an_escalation_by_hand_and_an_emergency_wait_for_nobody(hook, found, later):
    second, other = hook(after_minutes=30), hook("other", after_minutes=30, tenants=["globex"])
    escalate(SYSTEM, found(tenant="acme").pk, reason="needs_expert")
    found(signal="break_glass")
    later()
    assert (sorted(second.types()), other.types()) == (["escalated", "opened"], [])


def test_nobody_is_told_of_a_silenced_alert_until_the_silence_ends(hook, found, later):
    first, second = hook(), hook("second", after_minutes=5)
    until = timezone.now() + timedelta(days=1)
    silence = start_silence(SYSTEM, signal="deny_rate", reason="Load test", expires_at=until)
    found()
    later(600)
    assert first.types() == second.types() == []
    end_silence(SYSTEM, silence.pk)
    sweep_alerts()
    later()
    assert (first.types(), second.types()) == (["woke"], [])


def test_a_burst_of_findings_is_one_follow_up(hook, found, later):
    receiver = hook()
    alerts = {found(culprit={"tool": "shell"}, detector=f"detector-{n}") for n in range(5)}
    later()
    assert (len(alerts), receiver.types()) == (1, ["opened", "joined"])


def test_a_tenant_learns_only_the_status_of_an_alert_that_has_spread(hook, found, later):
    receiver, alert = hook(tenants=["acme"]), found(tenant="acme", severity="ticket")
    merge(SYSTEM, found(tenant="globex", title="globex leaks").pk, into=alert.pk)
    escalate(SYSTEM, alert.pk, reason="wider_impact", note="globex too")
    acknowledge(SYSTEM, alert.pk)
    resolve(SYSTEM, alert.pk, resolution="true_incident", note="globex knows")
    later()
    assert receiver.types() == ["opened", "acknowledged", "resolved"]
    assert receiver.messages()[-1]["data"]["status"] == "resolved"
    stored = alert.notification_set.values_list("body", flat=True)
    assert "globex" not in f"{receiver.calls} {list(stored)}"


def test_limiting_a_channel_withholds_what_waits_of_other_tenants(hook, found, later):
    receiver, _, other = hook(), found(tenant="acme"), found(tenant="globex")
    change_channel(SYSTEM, "on-call", Routing(tenants=["acme"]))
    resolve(SYSTEM, other.pk, resolution="expected")
    later()
    assert [each["data"]["tenant"] for each in receiver.messages()] == ["acme"]


@pytest.mark.parametrize("is_acknowledged", [False, True])
def test_a_signals_channel_is_told_when_it_joins_another_alert(hook, found, later, is_acknowledged):
    security = hook(signals=["cross_tenant"], severities=["page"])
    network = hook("network", signals=["egress"], severities=["page"])
    alert = found(culprit={"session": "s-1"})
    if is_acknowledged:
        acknowledge(SYSTEM, alert.pk)
    found(culprit={"session": "s-1"}, signal="egress", detector="egress", severity="ticket")
    found(culprit={"session": "s-1"}, signal="cross_tenant", detector="other", title="Read theirs")
    resolve(SYSTEM, alert.pk, resolution="true_incident")
    later()
    assert (security.types(), network.types()) == (["opened", "resolved"], [])


def test_a_merge_does_not_pass_for_the_end_of_a_signals_trouble(hook, found, later):
    network, kept = hook(signals=["egress"]), found()
    merge(SYSTEM, found(signal="egress").pk, into=kept.pk)
    later()
    latest = {each["data"]["id"]: each["type"] for each in network.messages()}
    assert sorted(latest.values()) == ["alert.opened", "alert.resolved"]


def test_an_escalation_is_not_hushed_by_a_merge_into_a_silenced_alert(hook, found, later):
    receiver, until = hook(), timezone.now() + timedelta(days=1)
    start_silence(SYSTEM, signal="deny_rate", reason="Load test", expires_at=until)
    kept, escalated = found(), found()
    escalate(SYSTEM, escalated.pk, reason="true_incident")
    merge(SYSTEM, escalated.pk, into=kept.pk)
    sweep_alerts()
    later()
    told = [each["type"] for each in receiver.messages() if each["data"]["id"] == kept.pk]
    assert told == ["alert.escalated", "alert.merged"]
