from datetime import timedelta

import pytest
from django.utils import timezone

from runbooks.detection.running import run_detectors
from runbooks.notifications.heartbeat import beat
from runbooks.notifications.queries import heartbeat_status
from tests.support.events import stored_event
from tests.support.receiver import receiving
from trust.actors import SYSTEM


@pytest.fixture
def check(later, store, settings):
    store.write([stored_event(time=timezone.now() - timedelta(seconds=30), decision="allow")])
    with receiving() as check:
        settings.HEARTBEAT_URL = check.url
        yield check


def test_it_beats_only_while_the_detectors_run(check, later):
    beat()
    assert (check.calls, heartbeat_status(SYSTEM).state) == ([], "failing")
    run_detectors()
    beat()
    assert (len(check.calls), heartbeat_status(SYSTEM).state) == (1, "working")
    later(121)
    beat()
    assert (len(check.calls), heartbeat_status(SYSTEM).error) == (1, "the detectors have stopped")
    run_detectors()
    beat()
    assert len(check.calls) == 2


def test_a_refused_or_missing_beat_is_shown_without_the_path(check, later, api):
    admin = api("admin")
    run_detectors()
    check.replies.append((404, {}, b""))
    beat()
    status = {"state": "failing", "host": "127.0.0.1", "sent_at": None}
    assert admin.get("/api/v1/heartbeat").json() == status | {"error": "127.0.0.1 answered 404"}
    beat()
    later(600)
    assert admin.get("/api/v1/heartbeat").json()["error"] == "no worker is sending it"
    assert api("responder").get("/api/v1/heartbeat").status_code == 403
