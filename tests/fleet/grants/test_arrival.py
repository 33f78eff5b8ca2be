from datetime import timedelta

import pytest
from django.utils import timezone

from fleet.grants.arrival import arrival
from fleet.grants.sweeping import sweep_grants
from fleet.runners.enrolment import enrol
from fleet.runners.models import Runner
from sandwatch.control.messages import Enrolment
from tests.support.events import stored_event
from tests.support.policy import granted
from trust.actors import SYSTEM
from trust.tokens.actions import create_token

# By minute since the start of a 30-minute grant: the seq of the event then.
WHOLE = {-90: 7, -1: 8, 1: 9, 2: 10, 29: 11, 31: 12, 200: 13}
DROPS = {"type": "other", "reason": "events_dropped"}


def enrolled(name, instance="b-1", **limits):
    enrol(
        create_token(SYSTEM, "runner", name, **limits)[0], Enrolment(instance=instance, enforces=[])
    )


@pytest.fixture
def grant(db, time_machine):
    time_machine.move_to(timezone.now())
    enrolled("r-1")
    enrolled("elsewhere", fleet="batch")
    enrolled("other-tenant", tenants=["globex"])
    return granted("sandbox", user="u-1", tools=["shell"], fleet="default", tenant="acme")


@pytest.fixture
def judged(grant, store, time_machine):
    def judge(numbers, **fields):
        for minute, seq in numbers.items():
            time = grant.started_at + timedelta(minutes=minute)
            tenant = "acme" if minute % 2 else "globex"
            store.write(
                [stored_event(**{"boot": "b-1", **fields}, time=time, seq=seq, tenant=tenant)]
            )
        time_machine.move_to(grant.started_at + timedelta(hours=5))
        grant.refresh_from_db()
        return arrival(grant)

    return judge


def without(*minutes):
    return {minute: seq for minute, seq in WHOLE.items() if minute not in minutes}


@pytest.mark.parametrize(
    ("numbers", "state"),
    [
        (WHOLE, "complete"),
        (without(-90, 200), "complete"),
        ({1: 1, 31: 2}, "complete"),
        ({-1: 4, 31: 5}, "complete"),
        ({31: 1}, "complete"),
        (without(1), "incomplete"),
        (without(2), "incomplete"),
        (without(29), "incomplete"),
        (without(1, 2, 29), "incomplete"),
        (without(2, 31, 200), "incomplete"),
        (without(31, 200), "unknown"),
        (without(-90, -1), "unknown"),
        ({-1: 4}, "unknown"),
        ({}, "unknown"),
    ],
)
def test_only_an_unbroken_sequence_across_the_span_is_complete(judged, numbers, state):
    result = judged(numbers)
    assert [(runner.name, runner.state) for runner in result.runners] == [("r-1", state)]
    assert result.state == state


def test_nothing_is_complete_before_the_end_or_without_runners(grant, time_machine, store):
    assert arrival(grant).state == "unknown"
    grant.processes = []
    time_machine.shift(timedelta(hours=1))
    assert arrival(grant).summary.startswith("No runner")


@pytest.mark.parametrize(("minute", "state"), [(2, "incomplete"), (31, "unknown")])
def test_reported_drops_count_even_without_a_gap(judged, minute, state):
    judged(without(minute))
    assert judged({minute: WHOLE[minute]}, **DROPS).state == state


def test_a_sender_that_does_not_number_its_events_leaves_it_unknown(judged):
    judged(WHOLE)
    result = judged({1: None, 31: None}, runner="opa", boot="")
    assert (result.state, result.runners[0].detail) == (
        "unknown",
        "Its events carry no boot and seq.",
    )


def test_a_restart_does_not_vouch_for_the_process_before_it(judged):
    judged(without(29, 31, 200))
    assert judged({20: 1, 31: 2}, boot="b-2").state == "unknown"


def test_a_process_that_sent_nothing_is_missed_even_after_it_is_forgotten(judged):
    enrolled("short-lived", "b-9")
    sweep_grants()
    Runner.objects.filter(name="short-lived").delete()
    states = {runner.name: runner.state for runner in judged(WHOLE).runners}
    assert states == {"r-1": "complete", "short-lived": "unknown"}
