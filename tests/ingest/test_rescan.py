import json
import os
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

import pytest
from django.utils import timezone

from ingest import rescan as rescan_module
from ingest.credentials.models import Credential, Sighting
from ingest.importing import import_events
from ingest.rescan import Counts, Rescan
from ingest.senders.models import Sender
from ingest.store.interface import Filter
from runbooks.alerts.models import Alert
from runbooks.tasks import fold
from sandwatch.events import Redaction
from tests.support.events import stored_event
from tests.support.leaks import leaky_event
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.errors import Forbidden
from trust.redaction import server_redactor

pytestmark = pytest.mark.django_db(transaction=True)

BADGE = f"badge-{Random(1).getrandbits(96):024x}"
PLUGIN = """
import re
from detect_secrets.plugins.base import RegexBasedDetector

class Badge(RegexBasedDetector):
    secret_type = "Badge"
    denylist = [re.compile(r"badge-[0-9a-f]{24}")]
"""
FAULTY = f"{PLUGIN}\n    def analyze_string(self, string):\n        raise RuntimeError\n"


@pytest.fixture
def add_rule(settings, tmp_path):
    def add(source=PLUGIN):
        (path := tmp_path / "badge.py").write_text(source)
        settings.REDACTION_PLUGINS = [str(path)]
        server_redactor.cache_clear()

    yield add
    server_redactor.cache_clear()


def rescan():
    job = Rescan(SYSTEM, Filter(), fold)
    job.run(lambda counts: None)
    fold()
    return job.counts


def stored(store):
    return store.page(SYSTEM.scope, Filter(), limit=999).events


def badge_events():
    return Sighting.objects.get(credential__kind="badge").events


def test_new_rules_reach_stored_events_and_the_register_once(store, add_rule):
    earlier = leaky_event(attributes={"note": BADGE, "long": "word " * 1000})
    earlier.redactions.append(Redaction(kind="password", locator=BADGE))
    store.write([earlier, stored_event(excerpt="ls")])
    add_rule()
    assert rescan() == Counts(scanned=2, changed=1, findings=1)
    assert rescan() == Counts(scanned=2)
    event = stored(store)[1]
    assert BADGE not in repr(event)
    assert event.attributes["long"] == earlier.attributes["long"]
    assert [(found.kind, found.by) for found in event.redactions] == [
        ("github_token", "server"),
        ("password", "runner"),
        ("badge", "server"),
    ]
    assert [sighting.events for sighting in Sighting.objects.all()] == [1, 1]
    assert Alert.objects.count() == 2
    assert sum(sender.events for sender in Sender.objects.all()) == 2
    entry = AuditEntry.objects.filter(action="events.rescanned").earliest("id")
    assert (entry.details["scanned"], entry.details["changed"]) == (2, 1)


def test_an_event_whose_id_changes_still_counts_once(store, add_rule):
    def send(*numbers):
        events = [{"time": time, "type": "other", "id": f"{n}/{BADGE}"} for n in numbers]
        return import_events(SYSTEM, "native", json.dumps(events).encode())

    time = timezone.now().isoformat()
    send(1, 2)
    add_rule()
    assert send(2).accepted == 1
    rescan()
    assert send(1, 2).duplicates == 2
    [group] = store.aggregate(SYSTEM.scope, Filter())
    assert len(stored(store)) == group.totals.events == badge_events() == 2


def test_senders_and_sightings_are_cleaned_and_merged(store, add_rule):
    fields = dict.fromkeys(("tenant", "runner", "session"), BADGE)
    store.write([leaky_event(**fields)])
    fold()
    add_rule()
    store.write([leaky_event(**fields)])
    rescan()
    assert [sender.events for sender in Sender.objects.all()] == [2]
    assert [sighting.events for sighting in Sighting.objects.all()] == [2, 2]
    rows = [*Sender.objects.values(), *Sighting.objects.values(), *Alert.objects.values()]
    assert BADGE not in repr(rows)


@pytest.mark.parametrize("step", ["pending_findings", "finish_findings"])
def test_an_interrupted_rescan_is_finished_by_the_next(store, add_rule, monkeypatch, step):
    def interrupt(argument):
        if any(event.redactions for event in stored(store)):
            raise KeyboardInterrupt
        return []

    monkeypatch.setattr(rescan_module, "EVENTS_PER_STEP", 2)
    store.write([stored_event(excerpt=BADGE) for _ in range(5)])
    add_rule()
    with monkeypatch.context() as patch:
        patch.setattr(store, step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            rescan()
    assert AuditEntry.objects.get(action="events.rescan_stopped").details["changed"] == 2
    assert (rescan().changed, badge_events()) == (3, 5)


def test_a_faulty_plugin_erases_nothing(store, add_rule):
    store.write([event := stored_event(excerpt=BADGE)])
    add_rule(FAULTY)
    assert rescan() == Counts(scanned=1, failed=1)
    assert stored(store) == [event]
    assert not Credential.objects.exists()


def test_it_takes_an_admin_of_every_tenant(store, person):
    with pytest.raises(Forbidden):
        Rescan(person("admin", tenants=["acme"]).actor, Filter(), fold)


@pytest.mark.slow
def test_the_command_leaves_no_byte_of_the_secret_in_the_data_folder(tmp_path):
    def sandwatch(*arguments, **environment):
        environment = os.environ | {"SANDWATCH_DATA_DIR": str(data)} | environment
        environment.pop("SANDWATCH_DATABASE_URL", None)
        command = [Path(sys.executable).with_name("sandwatch"), *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    def search(folder):
        # In another process: closing a database file here would drop this one's locks on it.
        found = subprocess.run(["grep", "-rlF", BADGE[6:], folder], capture_output=True, text=True)
        return found.stdout.split()

    data, rng = tmp_path / "data", Random(2)
    places = ["excerpt", "id", "destination", "tool", "runner", "session", "tenant", "note"]
    events = [
        {"time": 1772446500 + rng.randrange(9000), "type": "other", place: f"{n % 3} {BADGE}"}
        for n, place in enumerate(places * 50)
    ]
    (tmp_path / "events").write_text(json.dumps(events))
    (tmp_path / "badge.py").write_text(PLUGIN)
    rules = {"SANDWATCH_REDACTION_PLUGINS": str(tmp_path / "badge.py")}
    sandwatch("import", tmp_path / "events")
    # As a running server would, this keeps the write-ahead logs from being deleted on exit.
    with ExitStack() as readers:
        for path in data.glob("*.sqlite3"):
            connection = readers.enter_context(closing(sqlite3.connect(path)))
            connection.execute("SELECT * FROM sqlite_master").fetchall()
        assert "0 failed" in sandwatch("rescan", "--dry-run", **rules).stdout
        assert "still be on disk" in sandwatch("rescan", "--no-purge", **rules).stderr
        assert search(data)
        assert ", 0 changed" in sandwatch("rescan", **rules).stdout
        assert search(data) == []
