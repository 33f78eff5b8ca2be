"""Faults in `sandwatch up`. The tests share one install, and each leaves it whole."""

import os
import signal
import sqlite3
from contextlib import ExitStack, closing, contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from sandwatch.client import Client
from tests.support.accounting import check_audit, check_counted_once
from tests.support.install import Install
from tests.support.traffic import Traffic
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    install = Install(tmp_path_factory.mktemp("embedded"))
    try:
        install.up()
        yield install
    finally:
        install.stop()


def pids(install, *endings):
    found = [pid for pid, args in install.processes().items() if args.endswith(endings)]
    assert len(found) >= len(endings)
    return found


def kill(victims):
    for pid in victims:
        with suppress(ProcessLookupError):  # A child ends with its parent.
            os.kill(pid, signal.SIGKILL)


def database(install, name):
    path = install.data / f"{name}.sqlite3"
    return closing(sqlite3.connect(path, timeout=30, isolation_level=None))


@contextmanager
def writes_held_up(install):
    """Requests then stay unanswered, and the worker can fold a batch but not strike it off."""
    with database(install, "events") as events:
        events.execute("BEGIN IMMEDIATE")
        yield events


def test_web_and_then_its_ingest_processes_killed(embedded):
    with Traffic(embedded, "web") as traffic:
        for ending in ("child web", "ingest.pool"):
            traffic.wait_for_acknowledgements()
            victims = pids(embedded, ending)
            with writes_held_up(embedded):
                traffic.wait_until_held_up()
                kill(victims)
        traffic.wait_for_acknowledgements()
    assert traffic.statuses == {200, 503, None}
    traffic.check()
    check_audit(embedded)


def test_beat_and_the_worker_killed_between_folding_a_batch_and_striking_it_off(embedded):
    victims = pids(embedded, "child worker", "child beat")

    def killed_after_a_fold():
        with writes_held_up(embedded) as events, database(embedded, "control") as control:
            if not (pending := set(events.execute("SELECT id FROM event_batches"))):
                return False
            wait_for(lambda: pending & set(control.execute("SELECT id FROM ingest_foldedbatch")))
            kill(victims)
            return True

    with Traffic(embedded, "worker") as traffic:
        traffic.strike(lambda: wait_for(killed_after_a_fold))
        traffic.wait_for_acknowledgements()
    traffic.check()
    embedded.wait_for_detectors(1)
    check_audit(embedded)


def test_with_the_whole_console_killed_clients_obey_spool_and_catch_up(embedded):
    toggle = {"kind": "disable_tool", "target": "shell", "reason": "Drill"}
    embedded.api("POST", "toggles", json=toggle)
    tokens = {name: embedded.token("runner", name) for name in ("r-1", "r-2")}
    victims, calls = [embedded.process.pid, *embedded.processes()], []

    def call(client, times):
        for tool in ("search", "shell") * times:
            calls.append(f"call-{len(calls)}")
            assert client.check(tool, tenant="spool", id=calls[-1]).allowed == (tool == "search")

    def start(name, start_timeout=60):
        options = {"folder": embedded.folder / name, "start_timeout": start_timeout}
        return running.enter_context(Client(embedded.url, tokens[name], **options))

    with ExitStack() as running, Traffic(embedded, "console") as traffic:
        clients = [start(name) for name in tokens]
        for client in clients:
            call(client, 20)
        traffic.strike(lambda: kill(victims))
        embedded.process.wait()
        traffic.wait_for_refusals()
        for client in clients:
            call(client, 100)
            assert not client.flush(0.2)
        # One host restarts meanwhile, and finds its spool and its state on disk.
        clients[0].close(0)
        clients[0] = start("r-1", start_timeout=0)
        call(clients[0], 10)

        embedded.up(port=urlsplit(embedded.url).port)
        traffic.wait_for_acknowledgements()
        assert all(client.flush(60) for client in clients)
    traffic.check()
    check_counted_once(embedded, "spool", calls)
    check_audit(embedded)


@pytest.fixture(scope="module")
def checked(embedded):
    with Traffic(embedded, "checked") as traffic:
        traffic.wait_for_acknowledgements()
    traffic.check()
    return traffic


@contextmanager
def damaged(install, name, update, damage, repair):
    statement = f"UPDATE {update} WHERE tenant = 'checked'"
    with database(install, name) as connection:
        connection.execute(statement.format(damage))
        try:
            yield
        finally:
            connection.execute(statement.format(repair))


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (("events", "events SET id = {}", "'!' || id", "substr(id, 2)"), "acknowledged but lost"),
        (("events", "event_rollups SET events = events {}", "* 2", "/ 2"), "rollup"),
        (("control", "ingest_sender SET events = events {}", "* 2", "/ 2"), "folded"),
    ],
    ids=["lost", "rolled up twice", "folded twice"],
)
def test_the_checker_notices_damage(embedded, checked, damage, complaint):
    with damaged(embedded, *damage), pytest.raises(AssertionError, match=complaint):
        check_counted_once(embedded, "checked", checked.acknowledged, seconds=0)


def test_the_checker_notices_an_event_too_many_and_one_that_changed(embedded, checked):
    with pytest.raises(AssertionError, match="stored twice or never sent"):
        check_counted_once(embedded, "checked", checked.acknowledged[1:])
    with (
        damaged(embedded, "events", "events SET role = '{}'", "admin", "analyst"),
        pytest.raises(AssertionError, match="seal"),
    ):
        check_audit(embedded)
