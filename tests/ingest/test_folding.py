from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from ingest.folding import fold_pending
from ingest.models import FoldedBatch
from ingest.senders import fold_senders, folder, list_senders
from sandwatch.events import Redaction
from tests.support.events import stored_event
from trust.actors import SYSTEM

pytestmark = pytest.mark.django_db(transaction=True)


def test_crashes_and_rivals_fold_each_batch_once(store, monkeypatch):
    def work(_):
        fold_pending([fold_senders])
        connection.close()

    for _ in range(60):
        store.write([stored_event()])
    with pytest.raises(ZeroDivisionError):
        fold_pending([fold_senders, lambda events: 1 / 0])
    with monkeypatch.context() as patch:
        patch.setattr(store, "finish_batches", lambda ids: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            fold_pending([fold_senders])
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(work, range(3)))
    assert [sender.events for sender in list_senders(SYSTEM.scope)] == [60]
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        assert fold_pending([fold_senders]) == FoldedBatch.objects.count() == 0


def test_events_heavy_with_findings_are_folded_a_few_at_a_time(store):
    findings = [Redaction(kind="password", fingerprint=f"{n:016x}") for n in range(249)]
    store.write([stored_event(redactions=findings) for _ in range(10)])
    sizes = []
    fold_pending([lambda events: sizes.append(len(events))], lambda: sizes.append("give way"))
    assert sizes == [4, "give way", 4, "give way", 2]


def test_senders_are_bounded_and_scoped(person, monkeypatch):
    monkeypatch.setattr(folder, "MAX_ROWS_PER_SENDER", 2)
    report = stored_event(type="other", reason="events_dropped", attributes={"count": 7})
    fold_senders([report, stored_event(tenant="acme"), *(stored_event(runner=r) for r in "abc")])
    everything = {s.runner: (s.events, s.dropped) for s in list_senders(SYSTEM.scope)}
    assert everything == {"r-1": (2, 7), "(other)": (3, 0)}
    [own] = list_senders(person("viewer", tenants=["acme"]).actor.scope)
    assert (own.runner, own.events, own.dropped) == ("r-1", 1, 0)
