"""Events some hours before a clock that stands still."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from tests.support.events import stored_event


@pytest.fixture
def send(db, store, time_machine):
    """Stores `count` events that happened `hours` ago. The clock stands on a Wednesday noon."""
    time_machine.move_to(datetime(2026, 3, 4, 12, tzinfo=UTC), tick=False)

    def write(count=1, hours=1, **fields):
        time = timezone.now() - timedelta(hours=hours)
        store.write([stored_event(time=time, **fields) for _ in range(count)])

    return write
