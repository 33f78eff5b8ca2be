from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from runbooks.detection.running import run_detectors
from tests.support.events import stored_event


@pytest.fixture
def minute(db, store, time_machine):
    """Lets a minute of traffic pass, then runs the detectors. Ten calm minutes have passed."""
    time_machine.move_to(datetime(2026, 3, 2, 10, 0, 5, tzinfo=UTC), tick=False)

    def play(*, allowed=50, denied=1, times=1, **denial):
        denial = {"tool": "shell", "role": "analyst", "reason": "tool_not_allowed"} | denial
        for _ in range(times):
            time = timezone.now() + timedelta(seconds=30)
            store.write(
                [stored_event(time=time, decision="allow", tool="search") for _ in range(allowed)]
                + [stored_event(time=time, decision="deny", **denial) for _ in range(denied)]
            )
            time_machine.shift(timedelta(minutes=1))
            run_detectors()

    play(times=10)
    return play
