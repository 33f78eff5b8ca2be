"""Each incident, through the pipeline and the detectors, until the remedy that its page names."""

from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from console.demo.bundles import IN_FORCE
from console.demo.history import backfill, take_in
from console.demo.incidents import INCIDENTS
from console.demo.people import account, cast
from console.demo.playing import Play
from console.demo.policy import deploy
from console.demo.recording import Recording
from console.demo.scripts import FULL_RUNNER, LEAKY_RUNNER
from console.demo.traffic import GROWN, calls_between
from fleet.deploys.actions import undo_deploy
from fleet.grants.actions import revoke_grant
from fleet.grants.models import Grant
from fleet.toggles.actions import set_toggle
from runbooks.alerts.actions import contain
from runbooks.alerts.models import Alert
from runbooks.alerts.responses import responses_to
from runbooks.alerts.signals import SIGNALS
from runbooks.detection.running import run_detectors
from runbooks.policy_alerts import raise_policy_alerts
from trust.actors import SYSTEM, Role
from trust.tokens.actions import create_token

NOW = datetime(2026, 3, 4, 14, 0, 5, tzinfo=UTC)
STEP = timedelta(seconds=10)


def toggle(**terms):
    return lambda actor, alert: set_toggle(actor, reason="Test", **terms)


def one_click(actor, alert):
    contain(actor, alert.pk, confirmed=True)


REMEDIES = {
    "bad_deploy": lambda actor, alert: undo_deploy(actor, alert.cause["deploy_id"]),
    "secret_leak": toggle(kind="block_destination", target="paste.example"),
    "runner_health": toggle(kind="quarantine_runner", runner=FULL_RUNNER),
    "break_glass": lambda actor, alert: revoke_grant(actor, Grant.objects.get().pk),
}


@pytest.fixture
def watch(db, store, time_machine):
    """Gives the fleet a short past, and returns what lets ten seconds of an incident pass."""
    time_machine.move_to(NOW - timedelta(days=2), tick=False)
    deploy(IN_FORCE)
    for runner in (FULL_RUNNER, LEAKY_RUNNER):
        create_token(SYSTEM, "runner", runner)
    time_machine.move_to(NOW, tick=False)
    # A day ago, so that nothing is still learning; and long enough ago for a habit of tools.
    for ago, minutes in ((timedelta(hours=25), 3), (timedelta(minutes=30), 10)):
        backfill(NOW - ago, NOW - ago + timedelta(minutes=minutes), NOW - ago + GROWN / 2)
    backfill(NOW - timedelta(minutes=5), NOW, NOW)

    def step(play):
        time_machine.shift(STEP)
        now, recording = timezone.now(), Recording()
        for time, call in calls_between(now - STEP, now, NOW):
            recording.run(time, call)
        play.advance(now, recording.run)
        take_in(recording)
        run_detectors()
        raise_policy_alerts()

    return step


def test_every_signal_of_a_fleet_has_an_incident():
    of_the_console = {"role_change", "token_expiry", "custom_rule", "manual"}
    assert {incident.signal for incident in INCIDENTS.values()} == SIGNALS.keys() - of_the_console


@pytest.mark.parametrize("name", INCIDENTS)
def test_it_raises_its_signal_and_goes_on_until_its_remedy(watch, name):
    incident = INCIDENTS[name]
    marks = {f"findings__{field}": value for field, value in incident.known_by.items()}
    raised = Alert.objects.filter(signal=incident.signal, **marks)
    assert not raised.exists()
    incident.begin()
    play = Play(incident, NOW, Random(1))
    for _ in range(3):
        if not raised.exists():
            watch(play)
    alert = raised.distinct().get()
    assert play.phase == "running"

    REMEDIES.get(name, one_click)(cast(Role.RESPONDER), alert)
    recording = Recording()
    for step in range(1, 12):
        play.advance(timezone.now() + step * STEP, recording.run)
    assert play.phase == "remedied"


def test_a_bad_deploy_is_blamed_and_nothing_is_offered_that_would_block_the_work(watch):
    INCIDENTS["bad_deploy"].begin()
    play = Play(INCIDENTS["bad_deploy"], NOW, Random(1))
    watch(play)
    watch(play)
    alert = Alert.objects.get(signal="deny_rate")
    assert alert.cause["sentence"].endswith("agents@1 would have allowed these")
    assert alert.suggested_toggle is None

    # An attack that follows the same deploy keeps its own alert and its toggle.
    watch(Play(INCIDENTS["deny_rate"], timezone.now(), Random(1)))
    attack = Alert.objects.exclude(pk=alert.pk).get(signal="deny_rate")
    assert (attack.cause["refuses"], attack.suggested_toggle["target"]) == (False, "shell")

    # Nor does a breach vanish into either, for having the same suspect.
    watch(Play(INCIDENTS["cross_tenant"], timezone.now(), Random(1)))
    assert Alert.objects.get(signal="cross_tenant").cause["kind"] == "deploy"

    set_toggle(
        cast(Role.RESPONDER), kind="block_destination", target="packages.example", reason="No"
    )
    watch(play)
    assert play.phase == "running"


def test_an_undo_from_an_alert_takes_it_and_answers_those_with_the_same_suspect(watch):
    watch(attack := Play(INCIDENTS["deny_rate"], NOW, Random(1)))
    INCIDENTS["bad_deploy"].begin()
    builds = Play(INCIDENTS["bad_deploy"], timezone.now(), Random(1))
    breach = Play(INCIDENTS["cross_tenant"], timezone.now(), Random(1))
    for play in (builds, builds, attack, breach):
        watch(play)
    other, alert = Alert.objects.filter(signal="deny_rate").order_by("id")
    (client := Client()).force_login(account(Role.RESPONDER))
    client.post(reverse("deploy-undo", args=[alert.cause["deploy_id"]], query={"alert": alert.pk}))
    alert.refresh_from_db()
    assert (alert.status, alert.owner) == ("acknowledged", "demo-responder")
    alerts = (alert, Alert.objects.get(signal="cross_tenant"), other)
    assert [bool(responses_to(SYSTEM, each).rollback) for each in alerts] == [True, True, False]
