"""Two schedulers send each message twice, and two workers may take both at the same instant."""

import json
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.module_loading import import_string

from console.server.celery import SECONDS_BETWEEN_RUNS
from evidence.packs.actions import request_pack
from evidence.reviews.models import Review
from ingest.seals.models import Seal
from ingest.seals.verify import verify_events
from runbooks.alerts.models import Alert
from runbooks.notifications.actions import add_channel
from runbooks.notifications.routing import Routing
from tests.support.events import stored_event
from tests.support.leaks import leaky_event
from tests.support.packs import today
from tests.support.receiver import receiving
from tests.support.threads import at_once
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry, Checkpoint
from trust.audit.verify import verify_log

pytestmark = [pytest.mark.slow, pytest.mark.every_database]


def run_everything_twice_at_once():
    for name in SECONDS_BETWEEN_RUNS:
        # Past the guard that keeps a task's runs apart within one worker.
        run = import_string(name).run
        at_once(*[getattr(run, "__wrapped__", run)] * 2)


def test_nothing_happens_twice(transactional_db, store, time_machine):
    time_machine.move_to(timezone.now())
    store.write([leaky_event(), stored_event(time=timezone.now() - timedelta(days=7))])
    request_pack(SYSTEM, **today())
    with receiving() as pager, receiving() as archive:
        add_channel(SYSTEM, "pager", "webhook", {"url": pager.url})
        add_channel(
            SYSTEM, "archive", "webhook", {"url": archive.url}, Routing(topics=["checkpoints"])
        )
        for minutes in (0, 11, 1440, 1):
            time_machine.shift(timedelta(minutes=minutes))
            run_everything_twice_at_once()
    assert Alert.objects.filter(signal="secret_leak").count() == 1
    told = Counter((each["type"], json.dumps(each["data"])) for each in bodies(pager))
    assert "alert.opened" in {kind for kind, _ in told}
    assert set(told.values()) == {1}
    assert len(archive.calls) == 1
    weeks = Counter(Review.objects.values_list("start", flat=True))
    assert set(weeks.values()) == {1}
    assert (Seal.objects.count(), verify_events().sealed) == (2, 2)
    sizes = Counter(Checkpoint.objects.values_list("size", flat=True))
    assert set(sizes.values()) == {1}
    assert AuditEntry.objects.filter(action="pack.finished").count() == 1
    assert verify_log([]) == AuditEntry.objects.count()


def bodies(receiver):
    return [json.loads(body) for _, body in receiver.calls]
