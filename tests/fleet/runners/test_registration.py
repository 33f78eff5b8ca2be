from datetime import timedelta

import pytest
from django.utils import timezone

from fleet.runners import registration
from fleet.runners.models import Runner
from ingest.store.interface import Filter
from sandwatch.control.messages import REGISTER_PATH, Registration
from tests.support.control import disable, toggled, wait_until_confirmed
from tests.support.waiting import wait_for
from trust.actors import SYSTEM, Right
from trust.audit.models import AuditEntry
from trust.errors import Busy, Forbidden, Unauthenticated
from trust.http.inbound import Response
from trust.scope import EVERYTHING
from trust.tokens import usage
from trust.tokens.actions import create_token, revoke_token, rotate_token
from trust.tokens.models import Token
from trust.tokens.queries import authenticate


@pytest.fixture
def enrolment(db):
    return create_token(SYSTEM, "enrolment", "ci", fleet="eu", tenants=["acme"])


def register(secret, key=b"a"):
    token = registration.enrolment_token(f"Bearer {secret}")
    return registration.register(token, Registration(key * 32))


def holder(secret):
    return authenticate(f"Bearer {secret}")


def test_each_key_gets_a_runner_of_its_own_and_the_same_one_again(enrolment):
    first, other, again = (register(enrolment[1], key) for key in (b"a", b"b", b"a"))
    assert (first.runner, first.token) == (again.runner, again.token)
    assert first.runner != other.runner
    actor = holder(first.token)
    assert (actor.name, actor.fleet, actor.scope.as_list()) == (first.runner, "eu", ["acme"])
    assert AuditEntry.objects.filter(action="runner.registered", actor="enrolment:ci").count() == 2
    assert [right for right in Right if holder(enrolment[1]).may(right)] == [Right.REGISTER]
    with pytest.raises(Forbidden, match="an enrolment token"):
        register(first.token)


def test_a_runners_token_lasts_an_hour_and_its_name_outlasts_a_rotation(enrolment, time_machine):
    first = register(enrolment[1])
    time_machine.move_to(timezone.now() + registration.LIFETIME)
    with pytest.raises(Unauthenticated, match="expired"):
        holder(first.token)
    time_machine.shift(timedelta(days=2))
    registration.forget_lapsed_registrations()
    assert Token.objects.count() == 1
    assert register(rotate_token(SYSTEM, enrolment[0].pk)[1]).runner == first.runner


def test_revoking_holds_for_one_runner_or_for_all(enrolment):
    first, other = register(enrolment[1]), register(enrolment[1], b"b")
    revoke_token(SYSTEM, Token.objects.get(name=first.runner).pk)
    with pytest.raises(Forbidden, match="revoked"):
        register(enrolment[1])
    assert holder(other.token)
    revoke_token(SYSTEM, enrolment[0].pk)
    with pytest.raises(Unauthenticated):
        holder(other.token)


def test_a_full_token_still_renews_its_runners(enrolment, monkeypatch):
    monkeypatch.setattr(registration, "MAX_RUNNERS", 1)
    assert register(enrolment[1]).token == register(enrolment[1]).token
    with pytest.raises(Busy):
        register(enrolment[1], b"b")


@pytest.mark.slow
def test_clients_register_obey_renew_and_keep_their_names(console, store):
    _, secret = create_token(SYSTEM, "enrolment", "ci")
    first, second = console.client("a", secret), console.client("b", secret)
    wait_until_confirmed(disable("shell"))
    assert not first.check("shell").allowed
    assert first.flush()
    first.close()
    again = console.client("a", secret)
    assert [runner.ephemeral for runner in Runner.objects.all()] == [True, True]

    # As after an outage that outlasted their tokens.
    Token.objects.filter(kind="runner").update(expires_at=timezone.now())
    wait_until_confirmed(disable("python"))
    second.emit("other", runner="another")
    assert second.flush(20)

    # A renewal that fails takes nothing away from a token that still works.
    console.faults[REGISTER_PATH] = lambda request: Response(503)
    tried, shipper = console.requests[REGISTER_PATH], second._worker.shipper
    shipper._connection._renew_at = 0
    second.emit("other")
    assert second.flush(20)
    assert console.requests[REGISTER_PATH] > tried
    console.faults.clear()

    assert again.flush()
    names = set(Runner.objects.values_list("name", flat=True))
    assert len(names) == 2
    assert {event.runner for event in store.page(EVERYTHING, Filter(), limit=9).events} == names


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["runner", "enrolment"])
def test_the_default_folder_outlasts_a_rotation(console, store, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("SANDWATCH_CLIENT_DIR", raising=False)
    old, secret = create_token(SYSTEM, kind, "ci")
    before = console.client(token=secret, folder=None)
    wait_until_confirmed(disable("shell"))
    console.stop()
    before.emit("other", tool="spooled")
    before.close(0.2)

    _, successor = rotate_token(SYSTEM, old.pk, overlap_hours=0)
    after = console.client(token=successor, folder=None, start_timeout=0)
    assert after.check("shell").reason == "tool_disabled"
    stranger = console.client(token=create_token(SYSTEM, kind, "other")[1], folder=None)
    assert stranger.revision is None
    stranger.close(0)
    console.start()
    assert after.flush(20)
    events = store.page(EVERYTHING, Filter(), limit=9).events
    assert {"spooled", "shell"} <= {event.tool for event in events}
    assert len({event.runner for event in events}) == 1


def test_a_responder_is_told_that_the_host_can_leave_a_quarantine(enrolment, client, person, store):
    client.force_login(person("responder"))
    runner = register(enrolment[1]).runner
    create_token(SYSTEM, "runner", "r-1")

    def is_told(name):
        toggle = toggled("quarantine_runner", runner=name)
        return "under a new name" in client.get(f"/toggles/{toggle.pk}").text

    assert (is_told(runner), is_told("r-1")) == (True, False)


@pytest.mark.slow
def test_a_web_process_saves_each_tokens_last_use(console, monkeypatch):
    console.stop()
    monkeypatch.setattr(usage, "SAVE_SECONDS", 0.05)
    console.start()
    console.client(token=create_token(SYSTEM, "enrolment", "ci")[1])
    wait_for(lambda: Token.objects.exclude(last_used_at=None).count() == 2)
