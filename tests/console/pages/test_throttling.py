from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.people import throttle
from trust.people.actions import create_user
from trust.people.models import Tries
from trust.tasks import tidy

PASSWORD = "-".join(["long", "enough", "to", "pass"])


@pytest.fixture
def user(db):
    return create_user(SYSTEM, "on-call", ["responder"], password=PASSWORD)


def attempt(address, password="wrong", name="on-call", client=None):
    form = {"name": name, "password": password}
    return (client or Client()).post("/sign-in", form, REMOTE_ADDR=address).status_code


@pytest.mark.parametrize("name", ["on-call", "nobody"])
def test_one_network_cannot_use_up_a_names_tries_or_learn_if_it_exists(user, name):
    statuses = [attempt(f"2001:db8::{host}", name=name) for host in range(21)]
    assert statuses == [403] * 5 + [429] * 16
    assert attempt("192.0.2.1", PASSWORD) == 302


def test_many_addresses_pause_a_name_but_not_in_its_owners_browser(user, time_machine):
    own, forged = Client(), Client()
    attempt("192.0.2.1", PASSWORD, client=own)
    own.post("/sign-out")
    forged.cookies["sandwatch_session_known"] = "on-call"
    for host in range(throttle.FOR_ONE_NAME):
        assert attempt(f"198.51.100.{host}") == 403
    assert AuditEntry.objects.filter(action="user.throttled", target="on-call").count() == 1
    assert attempt("192.0.2.1", PASSWORD, client=forged) == 429
    assert attempt("192.0.2.1", PASSWORD, client=own) == 302
    time_machine.move_to(Tries.objects.latest("ends_at").ends_at)
    assert attempt("192.0.2.2", PASSWORD) == 302
    time_machine.shift(3 * throttle.WINDOW)
    tidy()
    assert not Tries.objects.exists()


def test_one_address_cannot_try_many_names_and_right_tries_are_free(user, monkeypatch):
    monkeypatch.setattr(throttle, "FROM_ONE_ADDRESS", 3)
    assert [attempt("192.0.2.1", PASSWORD) for _ in range(6)] == [302] * 6
    assert [attempt("192.0.2.1", name=f"name-{n}") for n in range(4)] == [403, 403, 403, 429]


def test_guesses_over_many_connections_at_once_gain_nothing(transactional_db, user):
    def guess(_):
        try:
            return attempt("192.0.2.1")
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        assert sorted(threads.map(guess, range(12))) == [403] * 5 + [429] * 7
