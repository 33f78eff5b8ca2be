from concurrent.futures import wait
from threading import Event

import pytest
from django.utils import timezone

from console.nodes.timekeeping import Timekeeper, unheard_since

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def pass_time(time_machine):
    time_machine.move_to(timezone.now(), tick=False)

    def tick(seconds, *workers, hearing=()):
        for _ in range(seconds):
            time_machine.shift(1)
            for worker in hearing:
                worker.hear()
            wait([run for worker in workers for run in worker.tick()])

    return tick


def test_a_worker_keeps_the_schedule_only_while_it_hears_nothing(pass_time):
    runs = []
    worker = Timekeeper({lambda: runs.append("often"): 2, lambda: runs.append("rare"): 60})
    pass_time(30, worker, hearing=[worker])
    last_heard = timezone.now()
    pass_time(10, worker)
    assert (runs, unheard_since()) == ([], None)
    pass_time(6, worker)
    assert (sorted(runs), unheard_since()) == (["often"] * 3 + ["rare"], last_heard)
    pass_time(6, worker, hearing=[worker])
    assert (len(runs), unheard_since()) == (4, None)


def test_a_worker_that_gets_no_messages_leaves_it_to_those_that_do(pass_time):
    runs = []
    idle, busy = Timekeeper({lambda: runs.append("idle"): 2}), Timekeeper({})
    pass_time(60, idle, busy, hearing=[busy])
    assert (runs, unheard_since()) == ([], None)


def test_workers_that_are_gone_are_not_said_to_keep_time(pass_time):
    pass_time(20, Timekeeper({}))
    assert unheard_since()
    pass_time(11)
    assert unheard_since() is None


def test_a_task_that_fails_runs_again_and_one_that_hangs_does_not(pass_time, time_machine):
    released, runs = Event(), []

    def fail():
        runs.append("failed")
        raise RuntimeError

    worker = Timekeeper({released.wait: 1, fail: 1})
    time_machine.shift(11)
    try:
        _, failing = worker.tick()
        failing.result()
        time_machine.shift(2)
        [again] = worker.tick()
        again.result()
    finally:
        released.set()
    assert runs == ["failed"] * 2
