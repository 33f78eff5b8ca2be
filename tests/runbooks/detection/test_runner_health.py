from datetime import timedelta

import pytest
from django.utils import timezone

from fleet.runners.actions import retire_runner
from fleet.runners.models import Lease, Runner
from fleet.states.models import Fleet
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from sandwatch.events import EVENTS_DROPPED
from tests.support.control import disable
from trust.actors import SYSTEM
from trust.tokens.actions import create_token


def titles():
    return list(Alert.objects.filter(signal="runner_health").values_list("title", flat=True))


def enrolled(name):
    token = create_token(SYSTEM, "runner", name)[0]
    fleet, _ = Fleet.objects.get_or_create(name="default")
    runner = Runner.objects.create(fleet=fleet, name=name)
    return Lease.objects.create(runner=runner, token=token, confirmed_revision=fleet.revision)


def wait(live, minutes, renewing=()):
    for _ in range(minutes):
        live.clock.shift(timedelta(seconds=55))
        Lease.objects.filter(runner__name__in=renewing).update(renewed_at=timezone.now())
        live.work(5)


@pytest.mark.parametrize(("alive", "severity"), [("ab", "ticket"), ("a", "page")])
def test_a_silent_runner_is_a_ticket_and_most_of_a_fleet_a_page(live, alive, severity):
    for name in "abc":
        enrolled(name)
    wait(live, 6, renewing=alive)
    assert Alert.objects.get().severity == severity
    assert "silent for" in titles()[0]


def test_a_runner_that_was_retired_or_said_goodbye_is_not_missed(live):
    enrolled("retired")
    enrolled("polite").delete()
    wait(live, 2)
    retire_runner(SYSTEM, "default", "retired")
    wait(live, 6)
    assert titles() == []


def test_runners_are_not_blamed_for_the_servers_downtime(live):
    enrolled("a")
    live.work()
    live.work(3600)
    assert titles() == []


def test_a_silence_that_was_dealt_with_does_not_alert_again_after_downtime(live):
    enrolled("a")
    wait(live, 6)
    resolve(SYSTEM, Alert.objects.get().pk, resolution="true_incident")
    live.work(3600)
    wait(live, 4)
    assert len(titles()) == 1


def test_a_runner_that_only_sends_events_may_pause_as_long_as_it_has_before(live):
    live.send()
    live.work(1800)
    live.send()
    live.work(1800)
    live.send()
    live.work(3000)
    wait(live, 4)
    assert titles() == []
    wait(live, 10)
    assert titles()[0].startswith("Runner r-1 is silent")


def test_a_stale_revision(live):
    enrolled("a")
    live.work()
    disable()
    wait(live, 4, renewing="a")
    assert titles()[0].startswith("Runner a is on an old revision")


@pytest.mark.parametrize("filled", [False, True])
def test_a_gap_in_seq_unless_it_is_filled_in_time(live, filled):
    for seq in (1, 2, 5):
        live.send(boot="b", seq=seq)
    live.work(30)
    for seq in (3, 4) if filled else ():
        live.send(boot="b", seq=seq)
    wait(live, 3)
    assert titles() == ([] if filled else ["Runner r-1 is missing 2 events by `seq`"])


def test_reported_drops(live):
    live.send(type="other", reason=EVENTS_DROPPED, attributes={"count": 300})
    live.work()
    assert titles() == ["Runner r-1 dropped 300 events"]


def test_a_clock_that_runs_ahead(live):
    for _ in range(2):
        live.send(minutes_ago=-20, boot="b")
        live.work(30)
    assert titles() == ["Runner r-1 is 20 min ahead of the server's clock"]
    assert Alert.objects.get().last_seen_at - timezone.now() <= timedelta()
