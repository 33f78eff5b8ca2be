"""Against a real Alertmanager, whose clock cannot be set. Ours starts in its past."""

import json
import re
import subprocess
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
import requests
from django.utils import timezone

from runbooks.alerts.actions import escalate, resolve
from runbooks.notifications.actions import add_channel, try_channel
from runbooks.notifications.models import Channel, Notification
from tests.support.programs import find_program
from tests.support.receiver import receiving
from tests.support.waiting import wait_for
from trust.actors import SYSTEM


@pytest.fixture
def alertmanager(later, time_machine, tmp_path):
    """`firing()` is what it holds, and `forwarded()` what it has told its own receiver."""
    program = find_program("prometheus-alertmanager", "alertmanager")
    config, log = tmp_path / "config.yml", tmp_path / "log"
    with receiving() as receiver, log.open("w") as output:
        route = {"receiver": "hook", "group_wait": "0s", "group_interval": "1s"}
        receivers = [{"name": "hook", "webhook_configs": [{"url": receiver.url}]}]
        config.write_text(json.dumps({"route": route, "receivers": receivers}))
        options = [f"--config.file={config}", f"--storage.path={tmp_path}"]
        options += ["--web.listen-address=127.0.0.1:0", "--cluster.listen-address="]
        process = subprocess.Popen([program, *options], stderr=output)
        try:
            listening = wait_for(lambda: re.search(r'Listening on" address=(\S+)', log.read_text()))
            url = f"http://{listening[1]}"
            time_machine.shift(timedelta(seconds=-61))
            add_channel(SYSTEM, "prometheus", "alertmanager", {"url": f"{url}/"})
            yield SimpleNamespace(
                firing=lambda: requests.get(f"{url}/api/v2/alerts").json(),
                forwarded=lambda: [json.loads(body)["status"] for _, body in receiver.calls],
            )
        finally:
            process.terminate()
            process.wait()


def test_an_alert_fires_and_resolves(alertmanager, found, later):
    alert = found(tenant="acme")
    later()
    [firing] = alertmanager.firing()
    labels = {"alertname": "SandwatchDenyRate", "severity": "page", "tenant": "acme"}
    assert firing["labels"].items() > labels.items()
    assert firing["annotations"]["summary"] == alert.title
    assert firing["generatorURL"].endswith(alert.path)
    assert abs(datetime.fromisoformat(firing["startsAt"]) - alert.opened_at).total_seconds() < 0.01
    assert wait_for(alertmanager.forwarded) == ["firing"]
    resolve(SYSTEM, alert.pk, resolution="true_incident")
    later()
    assert alertmanager.firing() == []
    wait_for(lambda: alertmanager.forwarded() == ["firing", "resolved"])


def test_it_is_sent_again_with_its_latest_words_only_while_unresolved(alertmanager, found, later):
    alert = found(key="one", severity="ticket")
    later()
    [before] = alertmanager.firing()
    type(alert).objects.update(title="900 calls denied")
    later(60)
    [after] = alertmanager.firing()
    assert after["endsAt"] > before["endsAt"]
    assert after["annotations"]["summary"] == "900 calls denied"
    assert (Notification.objects.count(), alert.timeline.filter(kind="notified").count()) == (1, 1)
    resolve(SYSTEM, alert.pk, resolution="expected")
    later()
    ended = timezone.now()
    later(600)
    assert (alertmanager.firing(), Channel.objects.get().last_delivered_at) == ([], ended)


def test_a_ticket_that_becomes_a_page_leaves_no_ticket_firing(alertmanager, found, later):
    alert = found(severity="ticket")
    later()
    later(1)
    escalate(SYSTEM, alert.pk, reason="wider_impact")
    later()
    assert [each["labels"]["severity"] for each in alertmanager.firing()] == ["page"]


def test_a_password_in_the_url_is_used(later):
    with receiving() as proxy:
        add_channel(SYSTEM, "proxied", "alertmanager", {"url": proxy.url.replace("//", "//a:b@")})
        assert try_channel(SYSTEM, "proxied") == ""
    assert proxy.calls[0][0]["Authorization"] == "Basic YTpi"


def test_a_test_fires_for_two_minutes(alertmanager):
    assert try_channel(SYSTEM, "prometheus") == ""
    [firing] = alertmanager.firing()
    lasts = datetime.fromisoformat(firing["endsAt"]) - datetime.fromisoformat(firing["startsAt"])
    assert (firing["labels"]["alertname"], lasts) == ("SandwatchTest", timedelta(minutes=2))
