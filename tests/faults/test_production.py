"""Faults in a production layout. The tests share one install, and each leaves it whole."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
import requests

from tests.faults.responding import (
    BEAT_UNHEARD,
    Browser,
    check_brake,
    check_paging,
    connected_client,
    responder_link,
)
from tests.support.accounting import check_audit
from tests.support.install import bearer
from tests.support.production import WORKERS, running_production
from tests.support.receiver import receiving
from tests.support.services import running_postgres
from tests.support.small_disk import MEBIBYTE, small_disk
from tests.support.traffic import Traffic
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def production(tmp_path_factory):
    with (
        running_postgres() as postgres,
        small_disk(postgres.folder / "tables", 128 * MEBIBYTE) as disk,
    ):
        folder, url = tmp_path_factory.mktemp("production"), postgres.database(disk.path)
        with running_production(folder, url, schedulers=["beat"]) as install:
            install.postgres, install.disk = postgres, disk
            yield install


@pytest.fixture(scope="module")
def responder(production):
    with Browser(production, responder_link(production)) as browser:
        yield browser


@pytest.fixture(scope="module")
def runner(production):
    with connected_client(production, "r-1") as client:
        yield client


@pytest.fixture(scope="module")
def pager(production):
    with receiving() as receiver:
        production.run("channel", "add", "on-call", "--webhook", receiver.url)
        yield receiver


@contextmanager
def traffic_through_a_fault(production, runner, name):
    with Traffic(production, name, pause=0.4) as traffic:
        yield traffic
        traffic.wait_for_acknowledgements()
    traffic.check()
    assert runner.flush(60)
    check_audit(production)
    production.check_running()


def wait_until_beat_is(production, *, unheard):
    def is_so():
        time.sleep(0.5)  # Asking without a pause would starve the nodes on a small machine.
        return production.metric("sandwatch_beat_unheard") == unheard

    wait_for(is_so, 120)


def held_up(production):
    """The nodes that wait for a lock on a table."""
    with psycopg.connect(production.database_url) as database:
        sql = "SELECT application_name FROM pg_stat_activity WHERE wait_event = 'relation'"
        return [name for (name,) in database.execute(sql)]


def test_a_web_node_killed_between_a_commit_and_its_answer(production, responder, runner):
    def kill_the_node_that_is_writing():
        with psycopg.connect(production.database_url) as database:
            database.execute("LOCK TABLE event_rollups IN EXCLUSIVE MODE")
            [victim, *_] = wait_for(lambda: [n for n in held_up(production) if "web" in n])
            production.kill(victim)
        # Its ingest process now commits, with nobody left to tell.
        return victim

    assert runner.flush(60)
    with traffic_through_a_fault(production, runner, "web") as traffic:
        victim = traffic.strike(kill_the_node_that_is_writing)
        traffic.wait_for_acknowledgements()
        check_brake(production, responder, runner)
        production.start(victim)
        production.wait_until_ready()
    assert traffic.statuses == {200, 503}
    assert traffic.duplicates


def test_beat_and_workers_killed_between_folding_a_batch_and_striking_it_off(
    production, runner, pager
):
    def kill_after_a_fold():
        with psycopg.connect(production.database_url) as database:
            sql = "SELECT id FROM event_batches ORDER BY number FOR UPDATE SKIP LOCKED"
            held = [id for (id,) in wait_for(lambda: database.execute(sql).fetchall())]
            sql = "SELECT FROM ingest_foldedbatch WHERE id = ANY(%s)"
            wait_for(lambda: database.execute(sql, [held]).rowcount, 60)
            production.kill("beat", *WORKERS)

    with traffic_through_a_fault(production, runner, "workers") as traffic:
        traffic.strike(kill_after_a_fold)
        production.start(*WORKERS)
        check_paging(production, pager, "without-beat")
        wait_until_beat_is(production, unheard=True)
        production.start("beat")
        wait_until_beat_is(production, unheard=False)
    assert traffic.statuses == {200}


def test_without_redis_ingest_toggles_and_paging_go_on(production, responder, runner, pager):
    with traffic_through_a_fault(production, runner, "redis") as traffic:
        traffic.strike(production.redis.stop)
        check_brake(production, responder, runner)
        check_paging(production, pager, "without-redis")
        wait_until_beat_is(production, unheard=True)
        assert BEAT_UNHEARD in responder.read("/")
        production.redis.start()
        wait_until_beat_is(production, unheard=False)
        assert BEAT_UNHEARD not in responder.read("/")
    assert traffic.statuses == {200}
    assert production.printed("beat").count("Message Error") <= 5


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_while_postgresql_restarts_all_answers_are_503(production, responder, runner, pager, mode):
    person = bearer(production.run("token", "create", "--user", "on-call"))
    url = production.url
    with traffic_through_a_fault(production, runner, f"postgres-{mode}") as traffic:
        traffic.strike(lambda: production.postgres.stop(mode))
        traffic.wait_for_refusals()
        # A page waits a few seconds for the database to come back, so all are asked at once.
        with ThreadPoolExecutor(5) as threads:
            asked = [
                threads.submit(requests.get, f"{url}/readyz"),
                threads.submit(requests.get, f"{url}/api/v1/toggles", headers=person),
                threads.submit(requests.post, f"{url}/control/v1/poll", json={}, headers=person),
                threads.submit(responder.get, f"{url}/toggles"),
                threads.submit(responder.disable, "shell"),
            ]
        replies = [each.result() for each in asked]
        production.postgres.start()
        assert [(r.status_code, "Retry-After" in r.headers) for r in replies] == [(503, True)] * 5
        production.wait_until_ready()
        traffic.wait_for_acknowledgements()
        check_brake(production, responder, runner)
        check_paging(production, pager, f"after-{mode}")
    assert traffic.statuses == {200, 503}


def test_with_postgresqls_disk_full_a_toggle_is_either_kept_or_refused_in_plain_words(
    production, responder, runner
):
    tool = check_brake(production, responder, runner)
    with traffic_through_a_fault(production, runner, "disk") as traffic:
        try:
            traffic.strike(production.disk.fill)
            traffic.wait_for_refusals()
            # Each table's last page has room for a few more rows.
            replies = (
                (name, responder.disable(name)) for name in map("tool-{}".format, range(200))
            )
            unsaved, refusal = next(each for each in replies if "Toggle set" not in each[1].text)
            assert (refusal.status_code, "Retry-After" in refusal.headers) == (503, True)
            assert "disk is full, so this was not saved" in refusal.text
            assert tool in responder.read("/toggles")
            assert runner.check(tool, tenant="brake").reason == "tool_disabled"
        finally:
            production.disk.empty()
        check_brake(production, responder, runner)
    assert traffic.statuses == {200, 503}
    assert unsaved not in [toggle["target"] for toggle in production.all("toggles")]
