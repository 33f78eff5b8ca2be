"""Acknowledged events outlive `kill -9`."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import requests

from ingest.store.interface import Filter
from ingest.store.opening import open_store
from tests.support.install import bearer
from tests.support.waiting import wait_for
from trust.scope import EVERYTHING

SENDERS, BATCH, MOST_BATCHES = 4, 25, 500


def test_a_kill_during_ingest_loses_nothing_acknowledged_and_resending_counts_once(install):
    install.up()
    headers, now = bearer(install.token("runner", "r-1")), datetime.now(UTC)
    sent, acknowledged = [], []

    def post(ids):
        events = [{"id": id, "time": now.isoformat(), "type": "tool_call"} for id in ids]
        body = "\n".join(map(json.dumps, events))
        return requests.post(f"{install.url}/api/v1/events", body, headers=headers, timeout=60)

    def send_until_cut_off(sender):
        for batch in range(MOST_BATCHES):
            ids = [f"{sender}-{batch}-{n}" for n in range(BATCH)]
            sent.append(ids)
            try:
                if post(ids).status_code == 200:
                    acknowledged.extend(ids)
            except requests.RequestException:
                return True
        return False

    victims = [install.process.pid, *install.processes()]
    with ThreadPoolExecutor(SENDERS) as threads:
        cut_off = threads.map(send_until_cut_off, range(SENDERS))
        wait_for(lambda: len(acknowledged) >= 40 * BATCH)
        for pid in victims:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        assert all(cut_off)
    install.process.wait()

    install.up(port=urlsplit(install.url).port)
    survivors = [event["id"] for event in install.all("events")]
    assert set(acknowledged) <= set(survivors)

    receipts = [post(ids).json() for ids in sent]
    assert sum(receipt["duplicates"] for receipt in receipts) == len(survivors)
    everything = sorted(id for ids in sent for id in ids)
    assert sorted(event["id"] for event in install.all("events")) == everything

    sqlite = f"sqlite:///{install.data / 'events.sqlite3'}"
    store = open_store(install.env.get("SANDWATCH_DATABASE_URL", sqlite))
    [rolled_up] = store.aggregate(
        EVERYTHING, Filter(now - timedelta(days=1), now + timedelta(days=1))
    )
    store.close()
    assert rolled_up.totals.events == len(everything)
