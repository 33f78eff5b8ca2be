from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from runbooks.detection.running import run_detectors
from runbooks.folding import fold_events
from tests.support.events import stored_event


class Live:
    """The server's workers, under a clock that the test moves."""

    def __init__(self, store, clock):
        self.store, self.clock = store, clock

    def send(self, count=1, minutes_ago=0, **fields):
        time = timezone.now() - timedelta(minutes=minutes_ago)
        self.store.write([stored_event(time=time, **fields) for _ in range(count)])

    def deny(self, count=150, **fields):
        denial = {"decision": "deny", "tool": "shell", "reason": "tool_not_allowed"}
        self.send(count, **denial | fields)

    def work(self, seconds=5):
        self.clock.shift(timedelta(seconds=seconds))
        fold_events()
        run_detectors()

    def calm(self, minutes=1, **fields):
        for _ in range(minutes):
            self.send(25, decision="allow", tool="search", **fields)
            self.work(60)


@pytest.fixture
def live(db, store, time_machine, monkeypatch):
    monkeypatch.setattr("runbooks.detection.running.CATCH_UP_SECONDS", 600)
    time_machine.move_to(datetime(2026, 3, 2, 10, 0, 5, tzinfo=UTC), tick=False)
    return Live(store, time_machine)
