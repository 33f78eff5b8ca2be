from datetime import timedelta

import pytest
from django.utils import timezone

from runbooks.alerts.actions import acknowledge, assign, escalate, resolve
from runbooks.alerts.sweeping import sweep_alerts
from runbooks.notifications.actions import add_channel, change_channel, try_channel
from runbooks.notifications.models import Channel, Notification
from runbooks.notifications.routing import Routing
from runbooks.silences.actions import start_silence
from tests.support.stand_ins import running_pagerduty
from trust import keys
from trust.actors import SYSTEM


@pytest.fixture
def pagerduty(later):
    with running_pagerduty() as pagerduty:
        add_channel(SYSTEM, "pager", "pagerduty", pagerduty.options)
        pagerduty.statuses = lambda: [each["status"] for each in pagerduty.incidents]
        yield pagerduty


def test_an_incident_follows_its_alert(pagerduty, found, later, person):
    alert = found()
    assign(SYSTEM, alert.pk, owner=person("responder").name)
    later()
    [incident] = pagerduty.incidents
    assert (incident["status"], incident["payload"]["severity"]) == ("triggered", "critical")
    assert (incident["payload"]["summary"], incident["links"][0]["href"]) == (
        "412 calls denied",
        f"http://127.0.0.1:8000/alerts/{alert.pk}",
    )
    assert keys.root_hash()[:12] in incident["dedup_key"]
    acknowledge(SYSTEM, alert.pk)
    later()
    assert pagerduty.statuses() == ["acknowledged"]
    resolve(SYSTEM, alert.pk, resolution="true_incident")
    later()
    assert pagerduty.statuses() == ["resolved"]


def test_an_escalation_pages_again_once_however_often_it_is_retried(pagerduty, found, later):
    alert = found(severity="ticket")
    acknowledge(SYSTEM, alert.pk)
    later(60)
    escalate(SYSTEM, alert.pk, reason="wider_impact")
    later()
    Notification.objects.filter(pk=Notification.objects.latest("id").pk).update(
        due_at=alert.opened_at
    )
    later(60)
    assert pagerduty.statuses() == ["resolved", "triggered"]
    assert [each["payload"]["severity"] for each in pagerduty.incidents] == ["warning", "critical"]
    resolve(SYSTEM, alert.pk, resolution="true_incident")
    later()
    assert pagerduty.statuses() == ["resolved", "resolved"]


def test_a_silence_stops_the_pager_until_it_ends(pagerduty, found, later):
    found()
    until = timezone.now() + timedelta(hours=1)
    start_silence(SYSTEM, signal="deny_rate", reason="Load test", expires_at=until)
    later()
    assert pagerduty.statuses() == ["acknowledged"]
    later(3600)
    sweep_alerts()
    later()
    assert pagerduty.statuses() == ["resolved", "triggered"]


def test_text_of_any_length_fits(pagerduty, found, later):
    alert = found(title="é" * 600_000)
    later()
    assert pagerduty.incidents[0]["payload"]["summary"] == alert.title[:1023] + "…"


def test_a_test_leaves_no_incident_open(pagerduty):
    assert try_channel(SYSTEM, "pager") == ""
    assert pagerduty.statuses() == ["resolved"]


def test_a_refused_event_is_explained_and_not_sent_again(pagerduty, found, later):
    change_channel(SYSTEM, "pager", Routing(), pagerduty.options | {"routing_key": "w" * 32})
    found()
    later()
    later(3600)
    assert len(pagerduty.calls) == 1
    assert Channel.objects.get().last_error == "127.0.0.1 answered 400: 'routing_key' is invalid"


@pytest.mark.parametrize(("status", "seconds"), [(429, 120), (500, 2)])
def test_throttling_is_waited_out_for_minutes(pagerduty, found, later, status, seconds):
    pagerduty.replies.append((status, {}, b""))
    found()
    later()
    later(seconds - 1)
    assert pagerduty.statuses() == []
    later(1)
    assert pagerduty.statuses() == ["triggered"]
